//! The lists of identities that `smaccel sm9 extract --ids` reads: plain lines, and a column of a CSV.

#![no_main]

#[allow(dead_code, reason = "the program uses the rest")]
#[path = "../../crates/cli/src/enrol"]
mod enrol {
    pub mod charset;
    pub mod header;
    pub mod identity;
    pub mod lines;
    pub mod rows;
    pub mod table;
    pub mod totals;
    pub mod warnings;
}

use std::io::BufReader;

use enrol::charset::Decoded;
use enrol::identity;
use enrol::lines::{Line, Lines, MAX_LINE_LEN};
use enrol::table::Table;
use enrol::warnings::Warnings;
use libfuzzer_sys::fuzz_target;
use smaccel_fuzz::seeds;

const COLUMN: &str = "id";
const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

/// It stands for nearly the longest line, so that short inputs reach the limit.
const LONG_RUN_MARK: &[u8] = b"<long>";

/// The identities with their lines, and the error that ended them.
type Reading = (Vec<Line>, Option<String>);

fuzz_target!(init: seeds::plant(make_seeds), |input: &[u8]| {
    let list = with_long_run(input);
    check_ways_of_saving(&list, read_lines);
    check_ways_of_saving(&list, read_table);
    let identities = read_lines(&list, list.len()).0;
    check_quoting(&identities);
    for (_, text) in identities.iter().filter(|(_, text)| identity::check(text).is_ok()) {
        assert_eq!(text.trim(), text);
    }
    check_charset(&list);
});

/// Decoding in pieces gives what decoding at once does, and fails if that fails.
fn check_charset(list: &[u8]) {
    let mut lines =
        Lines::new(BufReader::new(Decoded::new(BufReader::with_capacity(3, list), encoding_rs::GBK)), None);
    let reading = read_all(|| lines.next_filled());
    match encoding_rs::GBK.decode(list) {
        (text, _, false) => assert_eq!(reading, read_lines(text.as_bytes(), text.len())),
        _ => assert!(reading.1.is_some()),
    }
}

fn with_long_run(input: &[u8]) -> Vec<u8> {
    match input.windows(LONG_RUN_MARK.len()).position(|window| window == LONG_RUN_MARK) {
        Some(at) => [&input[..at], &[b'x'; MAX_LINE_LEN - 16], &input[at..]].concat(),
        None => input.into(),
    }
}

fn read_all(mut next: impl FnMut() -> anyhow::Result<Option<Line>>) -> Reading {
    let mut identities = Vec::new();
    loop {
        match next() {
            Ok(Some(identity)) => identities.push(identity),
            end => return (identities, end.err().map(|error| format!("{error:#}"))),
        }
    }
}

fn read_lines(list: &[u8], buffer_len: usize) -> Reading {
    let mut lines = Lines::new(BufReader::with_capacity(buffer_len, list), None);
    read_all(|| lines.next_filled())
}

fn read_table(list: &[u8], buffer_len: usize) -> Reading {
    let mut warnings = Warnings::default();
    match Table::new(Lines::new(BufReader::with_capacity(buffer_len, list), None), COLUMN, &mut warnings) {
        Ok(mut table) => read_all(|| table.next_identity(&mut warnings)),
        Err(error) => (Vec::new(), Some(format!("{error:#}"))),
    }
}

/// The small buffer cuts line endings and characters in two.
fn check_ways_of_saving(list: &[u8], read: fn(&[u8], usize) -> Reading) {
    let expected = read(list, list.len());
    let lines: Vec<&[u8]> = list.split(|byte| *byte == b'\n').collect();
    let has_returns = list.contains(&b'\r');
    let endings: &[&str] = if has_returns { &["\n"] } else { &["\r\n", "\r"] };
    for ending in endings {
        assert_eq!(read(&lines.join(ending.as_bytes()), 3), expected, "with {ending:?}");
    }
    // The mark counts towards the first line's length.
    if !list.starts_with(BYTE_ORDER_MARK) && lines[0].len() + BYTE_ORDER_MARK.len() <= MAX_LINE_LEN {
        assert_eq!(read(&[BYTE_ORDER_MARK, list].concat(), 3), expected, "with a byte-order mark");
    }
}

/// A table may refuse an identity, but must not change or skip one.
fn check_quoting(identities: &[Line]) {
    let delimiter = [',', ';', '\t', '|'][identities.len() % 4];
    let row = |(line, identity): &Line| format!("{line}{delimiter}\"{}\"\n", identity.replace('"', "\"\""));
    let table = format!("n{delimiter}{COLUMN}\n{}", identities.iter().map(row).collect::<String>());
    let (read, error) = read_table(table.as_bytes(), table.len());
    let expected = if error.is_some() { &identities[..read.len()] } else { identities };
    assert!(read.iter().map(|line| &line.1).eq(expected.iter().map(|line| &line.1)), "{read:?}");
}

fn make_seeds() -> Vec<Vec<u8>> {
    let lists = [
        "alice\n张三\n\n007\na \"b\", c;d\n",
        "\u{FEFF}id\r\nalice\r\n\u{FEFF}bob\r\n",
        "Fleet, 2026\n\nn,ID,note\n1,alice,\"two\nlines\"\n2,\"a \"\"b\"\"\",\n,,\n",
        "Id,,\nn,id,Id\n1,alice,x\n2,合计,x\n",
        "id,n\n\"8,61234E+14\",1\n",
        "id,n\n\"=\"\"007\"\"\",1\n",
        "id,n\nm1,\"12 inch\nm2,#N/A\nm3,\"c\"\n",
        "m0,1\nid,n\nm1,2\n2,Total:\nn,id\n",
        "id,n\nalice,\"<long>\n\"\n",
    ];
    let with_each_delimiter = |list: &str| [",", ";", "\t", "|"].map(|other| list.replace(',', other).into());
    lists.into_iter().flat_map(with_each_delimiter).collect()
}
