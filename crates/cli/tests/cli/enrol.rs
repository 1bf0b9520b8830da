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
