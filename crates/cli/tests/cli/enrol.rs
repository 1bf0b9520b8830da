use std::io::{BufWriter, Write};
use std::process::Stdio;

use serde_json::Value;

use crate::folder::Folder;
use crate::sm9::with_keys;

const IDENTITIES: [&str; 5] = ["alice", "张三", "007", "a \"b\", c;d", "alice"];

fn issued(folder: &Folder, list: &str, options: &str) -> Vec<(String, String)> {
    folder.write("list", list);
    let text = folder.text(&format!("sm9 extract --key master --ids list {options}"));
    let rows = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    rows.map(|row| (row["id"].as_str().unwrap().into(), row["key"].as_str().unwrap().into())).collect()
}

fn as_saved(clean: &str) -> [String; 6] {
    [
        clean.into(),
        clean.trim_end_matches('\n').into(),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        format!("\u{FEFF}{clean}"),
        format!("\n{}", clean.replace('\n', "\n \n\n")),
    ]
}

#[test]
fn every_way_of_saving_a_list_gives_the_same_keys() {
    let folder = with_keys("sign", "standard");
    let clean = issued(&folder, &IDENTITIES.join("\n"), "");
    assert!(clean.iter().map(|row| &row.0).eq(IDENTITIES));
    assert_eq!(clean[1].1, folder.text("sm9 extract --key master --id 张三 --format hex").trim());
    assert_eq!(issued(&folder, "alice", "--format pem")[0].1.as_bytes(), folder.read("key"));
    for list in as_saved(&(IDENTITIES.join("\n") + "\n")) {
        assert_eq!(issued(&folder, &list, ""), clean, "{list:?}");
    }

    let rows = IDENTITIES
        .map(|identity| format!("1|\"{}\"|\"two\nlines\"\n", identity.replace('"', "\"\"")))
        .concat();
    let heads = [
        "n|serial|note\n",
        "N| SERIAL |Note\n||\n",
        "Fleet, 2026\n\nn|Serial|note\n",
        "Serial||\nn|serial|note\n",
    ];
    for (head, delimiter) in
        heads.into_iter().flat_map(|head| [",", ";", "\t"].map(|delimiter| (head, delimiter)))
    {
        for list in as_saved(&format!("{head}{rows}").replace('|', delimiter)) {
            assert_eq!(issued(&folder, &list, "--column serial"), clean, "{list:?}");
        }
    }
}

#[test]
fn a_doubtful_identity_names_its_line_and_leaves_no_file() {
    let folder = with_keys("sign", "standard");
    let long = vec![b'x'; 70_000];
    let lists: [(&[u8], &str); 6] = [
        (b"a\r\n\r\nb \r\n", "line 3: the identity \"b \" has a space"),
        ("a\n\u{3000}b".as_bytes(), "line 2: "),
        (b"a\n\xD5\xC5\xC8\xFD\n", "line 2 is not UTF-8"),
        (b"a\0\n\0", "line 1 is not UTF-8"),
        (&long, "line 1 is longer"),
        (b"\n\n", "no identities"),
    ];
    let tables: [(&[u8], &str); 11] = [
        (b"name,n\na,1\n", "a header with the column \"id\""),
        (b"id,n,id\n", "line 1: more than one column"),
        (b"n,id\r\n\r\n1, a\r\n", "line 3: the identity \" a\""),
        (b"n,id\n1,a\n2,\n", "line 3: the row has nothing"),
        (b"id,n\na,b,1\n", "line 2: the row has 3 cells"),
        (b"id,n\na,1\nExported today\n", "line 3: the row has 1 cells"),
        (b"id,n\na,1\nid,n\n", "line 3: the header is repeated"),
        (b"id,n\na,\"1\nb,2\n", "line 2: a quote is not closed"),
        (b"id,n\n\"a\nb\",1\n", "line 2: the identity \"a\\nb\" has a line break"),
        (b"id,n\na,1\nTotal,1\n", "line 3: \"Total\" looks like"),
        (b"id;n\n8,61234E+14;1\n", "rounded"),
    ];
    for (options, cases) in [("", &lists[..]), ("--column id", &tables)] {
        for (list, cause) in cases {
            folder.write("list", list);
            folder.fails(2, &format!("sm9 extract --key master --ids list {options} --out keys"), cause);
        }
    }
}

#[track_caller]
fn refused(folder: &Folder, list: impl AsRef<[u8]>, options: &str, cause: &str) {
    folder.write("list", list);
    folder.fails(2, &format!("sm9 extract --key master --ids list {options} --out keys"), cause);
}

/// The identities that get keys, and standard error.
#[track_caller]
fn accepted(folder: &Folder, list: impl AsRef<[u8]>, options: &str) -> (Vec<String>, String) {
    let output = folder.piped(&format!("sm9 extract --key master --ids - {options}"), list.as_ref());
    let [keys, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{}: {errors}", String::from_utf8_lossy(list.as_ref()));
    let identity = |line| serde_json::from_str::<Value>(line).unwrap()["id"].as_str().unwrap().into();
    (keys.lines().map(identity).collect(), errors)
}

#[test]
fn what_a_spreadsheet_made_of_an_identity_is_refused_in_lists_and_tables() {
    let folder = with_keys("sign", "standard");
    let kinds = [
        ("rounded", "8.61234e+14 8.61234E+14 8,61234e+14 8.61234E14 1E+15 -1.5e-07 1E-05 8.6E+014"),
        (
            "error",
            "#N/A #n/a #REF! #VALUE! #DIV/0! #NAME? #NUM! #NULL! #SPILL! #CALC! #BLOCKED! #WERT! Err:502 #####",
        ),
        (
            "invisible",
            "a\u{AD} \u{3164}a a\u{FE0F} \u{2066}a a\u{E0001} \u{34F}a a\u{180E} \u{61C}a \u{115F}",
        ),
    ];
    for (cause, identities) in kinds {
        for identity in identities.split(' ') {
            refused(&folder, format!("m1\n{identity}\n"), "", cause);
            refused(&folder, format!("n;id\n1;m1\n2;{identity}\n"), "--column id", "line 3: ");
        }
    }
    refused(&folder, "m1\n\"8,61234E+14\"\n", "", "line 2: ");
}

#[test]
fn identities_that_only_resemble_those_get_keys() {
    let folder = with_keys("sign", "standard");
    let identities = [
        "12e4",
        "1234E567",
        "1234E-567",
        "v1.2e3",
        "#1",
        "#ops",
        "#hello!",
        "N/A-7",
        "total7",
        "total-7",
        "totally",
        "total@example.com",
        "Sum",
        "合计科技",
        "👩\u{200D}🔬",
        "12\" pipe",
    ];
    assert_eq!(accepted(&folder, identities.join("\n"), "").0, identities);
    let table = format!("id,n\n{},#N/A\n", identities.join(",8.6E+14\n"));
    assert_eq!(accepted(&folder, table, "--column id").0, identities);
}

#[test]
fn a_row_of_totals_is_refused_wherever_its_label_is() {
    let folder = with_keys("sign", "standard");
    let labels = [
        "Total:",
        "TOTAL",
        "Grand Total",
        "Sub-total",
        "Total: 2",
        "Total (2)",
        "Total meters:",
        "合计:",
        "合计：",
        "合 计",
        "小计",
        "总计",
        "共2台",
    ];
    for label in labels {
        for row in
            [format!("3,{label},9"), format!("{label},2,9"), format!(",2,{label}"), format!("{label},,9")]
        {
            let table = format!("n,id,kwh\n1,m1,4\n2,m2,5\n{row}\n");
            refused(&folder, table, "--column id", &format!("line 4: {label:?} looks like a row of totals"));
        }
    }
    let firms = "maker,id,kind\nTotal,m1,a\nb,2,total\nTotal,861234567890123,c\nd,m4,小计\n";
    assert_eq!(accepted(&folder, firms, "--column id").0, ["m1", "2", "861234567890123", "m4"]);
    assert!(accepted(&folder, firms, "--column id").1.contains("line 2: the row gets a key, but"));
    assert!(accepted(&folder, "m1\nTotal:\n", "").1.contains("line 2: \"Total:\" gets a key, but"));
}

#[test]
fn a_stray_quote_cannot_take_rows_but_a_note_can_have_lines() {
    let folder = with_keys("sign", "standard");
    let strays = [
        ("id,size\nm1,\"12 inch\nm2,b\nm3,\"c\"\n", 2),
        ("id,size\nm1,\"12 inch\nm2,14\"\n", 2),
        ("size,id\n\"12 inch,m1\nb,m2\n14\",m3\n", 2),
        ("id,a,b\nm1,\"12 inch,x\nm2,y,14\"\n", 2),
        ("id,a,b\nm1,\"12 inch\nm2,\"c\",1\n", 2),
        ("id,a,b\nm0,x,y\nm1,\"12 inch\nm2,b,c\nm3,14\",1\n", 3),
        ("id,\"size\nm1,a\nm2,14\"\nm3,c\n", 1),
    ];
    for (table, line) in strays {
        refused(&folder, table, "--column id", &format!("line {line}: a quote opens a cell"));
    }
    refused(&folder, "id,n\n\"m\"1,a\n", "--column id", "line 2: cell 1 has a stray quote");
    let notes =
        "id,note,n\nm1,\"Room 1, east\nsee \"\"B\"\"\",1\nm2,\"Room 2\nBeijing, China\",2\nm3,\"5\" wide,3\n";
    let (identities, errors) = accepted(&folder, notes, "--column id");
    assert_eq!(identities, ["m1", "m2", "m3"]);
    assert!(errors.contains("line 4: a quoted cell goes on") && !errors.contains("line 2"), "{errors}");
}

#[test]
fn a_second_header_drops_no_rows() {
    let folder = with_keys("sign", "standard");
    let far = format!("id\n{}id;n\nm2;1\n", "m1\n".repeat(200));
    let tables = [
        ("id\nm1\nm2\nid,n\nm3,1\n", "line 4: the header is repeated"),
        ("id,\nalice,\n\nn,id\n1,bob\n", "line 4: the header is repeated"),
        ("id,n\nalice,1\nn,id\n2,bob\n", "line 3: the header is repeated"),
        ("id,n\nm1,1\nmodel,ID\nx,m2\n", "line 3: the header is repeated"),
        (&far, "line 202: the header is repeated"),
        ("m1,1\nid,n\nm2,2\n", "line 2: the header is below line 1"),
        ("sn,n\nalice,1\nid,n\nbob,2\n", "line 3: the header is below line 2"),
    ];
    for (table, cause) in tables {
        refused(&folder, table, "--column id", cause);
    }
    let (identities, errors) = accepted(&folder, "Exported by,Li\nid,country\nm1,cn\nm2,id\n", "--column id");
    assert_eq!(identities, ["m1", "m2"]);
    assert!(errors.contains("line 1: \"Exported by\" is above the header"), "{errors}");
}

#[test]
fn short_rows_get_a_few_warnings_and_the_keys_are_counted() {
    let folder = with_keys("sign", "standard");
    assert_eq!(accepted(&folder, "id,a,,\nm1,1\n", "--column id").1, "issued 1 key\n");
    let (_, errors) = accepted(&folder, format!("id,a,b\n{}", "m1,1\n".repeat(50)), "--column id");
    assert!(errors.contains("line 2: the row is shorter than the header"), "{errors}");
    assert!(errors.ends_with("has 40 more such lines\nissued 50 keys\n"), "{errors}");
    assert_eq!(errors.lines().count(), 12);
}

#[test]
fn another_charset_gives_the_same_keys_and_no_byte_is_replaced() {
    let folder = with_keys("sign", "standard");
    // Long enough for a character to straddle two reads. The second byte of 東 is `|`.
    let gbk = [&b"\xD0\xD5\xC3\xFB|n\r\n"[..], &b"\xD5\xC5\x96\x7C|1\n".repeat(3000)].concat();
    assert_eq!(accepted(&folder, &gbk, "--column 姓名 --charset GB2312").0, ["张東"; 3000]);
    refused(&folder, &gbk, "--column 姓名", "--charset gbk");
    refused(&folder, [&gbk[..], b"a\xD5"].concat(), "--column 姓名 --charset gbk", "line 3002 is not GBK");
    refused(&folder, b"a\n\xD5\nb\n", "--charset gbk", "line 2 is not GBK");
    refused(&folder, "a", "--charset klingon", "try gbk");

    let expected = issued(&folder, "张三\n上\n", "");
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let list: Vec<u8> = "\u{FEFF}张三\r\n上".encode_utf16().flat_map(to_bytes).collect();
        let keys = folder.piped("sm9 extract --key master --ids - --charset utf-16", &list).stdout;
        assert_eq!(keys, folder.ok("sm9 extract --key master --ids list"));
    }
    assert_eq!(issued(&folder, "\u{FEFF}张三\n上\n", "--charset gbk"), expected);
}

#[test]
fn a_list_longer_than_a_batch_keeps_its_order() {
    let folder = with_keys("sign", "standard");
    let identities: Vec<String> = (0..66_000).map(|number| format!("meter-{number}")).collect();
    let keys = issued(&folder, &identities.join("\n"), "");
    assert!(keys.iter().map(|row| &row.0).eq(&identities));
    assert_eq!(keys[65_999].1, folder.text("sm9 extract --key master --id meter-65999 --format hex").trim());
}

#[cfg(unix)]
#[test]
fn an_interrupted_run_leaves_no_file_and_one_under_nohup_goes_on() {
    let folder = with_keys("sign", "standard");
    let before = folder.names();
    for (signal, survives) in [("TERM", false), ("HUP", true)] {
        let mut command = folder.command("nohup", "");
        command
            .arg(env!("CARGO_BIN_EXE_smaccel"))
            .args("sm9 extract --key master --ids - --out keys".split(' '));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        let mut list = child.stdin.take().unwrap();
        while folder.names() == before {
            std::thread::yield_now();
        }
        let kill = format!("kill -{signal} {}", child.id());
        assert!(folder.command("sh", "-c").arg(kill).status().unwrap().success());
        if survives {
            list.write_all(&b"meter\n".repeat(5000)).unwrap();
            drop(list);
        }
        assert_eq!(child.wait().unwrap().success(), survives);
        assert_eq!(folder.names() != before, survives);
    }
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "issues a million keys"]
fn memory_does_not_grow_with_the_list() {
    let folder = with_keys("sign", "standard");
    let mut command = folder.smaccel("sm9 extract --key master --ids -");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let mut list = BufWriter::new(child.stdin.take().unwrap());
    (0..1_000_000).for_each(|number| writeln!(list, "meter-{number:060}").unwrap());
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    let peak = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap();
    assert!(peak.parse::<u64>().unwrap() < 80 << 10, "{peak} KiB");
    drop(list);
    assert!(child.wait().unwrap().success());
}
