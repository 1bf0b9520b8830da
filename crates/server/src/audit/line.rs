//! The audit file's lines.

use std::fmt::Write;
use std::time::SystemTime;

use bytes::Bytes;
use serde::{Serialize, Serializer};

#[derive(Default, Serialize)]
pub struct Line<'a> {
    pub event: &'a str,
    pub outcome: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub items: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub identities: Vec<Identity<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub left_out: Option<u64>,
}

/// Text as it is, and any other bytes as `{"hex": …}`, so that no two identities look alike.
pub struct Identity<'a>(pub &'a Bytes);

impl Serialize for Identity<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match str::from_utf8(self.0) {
            Ok(text) => serializer.serialize_str(text),
            Err(_) => serializer.collect_map([("hex", format!("{:x}", self.0))]),
        }
    }
}

impl Line<'_> {
    pub fn append_to(self, lines: &mut String) {
        #[derive(Serialize)]
        struct Dated<'a> {
            time: String,
            #[serde(flatten)]
            line: Line<'a>,
        }
        let time = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        let json =
            serde_json::to_string(&Dated { time, line: self }).expect("every field is text or a number");
        for character in json.chars() {
            // JSON allows these bare, but some readers end a line at them, and terminals obey them.
            match character {
                '\u{7F}'..='\u{9F}' | '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => {
                    _ = write!(lines, "\\u{:04x}", u32::from(character));
                }
                _ => lines.push(character),
            }
        }
        lines.push('\n');
    }
}
