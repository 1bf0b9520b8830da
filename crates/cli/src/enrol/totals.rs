//! The rows of totals that spreadsheets and people add to a table.

/// In lower case, without spaces or hyphens.
const LABELS: [&str; 22] = [
    "total",
    "totals",
    "grandtotal",
    "grandtotals",
    "subtotal",
    "subtotals",
    "totalcount",
    "totalgénéral",
    "gesamtergebnis",
    "合计",
    "总计",
    "小计",
    "共计",
    "累计",
    "总数",
    "汇总",
    "总合计",
    "合計",
    "總計",
    "小計",
    "総計",
    "總數",
];

/// Alone, these may be a name or an ordinary value.
const PLAIN_WORDS: [&str; 7] = ["total", "sum", "count", "summe", "gesamt", "总和", "共"];

/// Longer cells are prose.
const MAX_LABEL_LEN: usize = 80;

#[derive(Clone, Copy, PartialEq)]
enum Label {
    /// `Total`, `Sum`, or a group's `East Total`.
    Possible,
    /// `Total:`, `Subtotal`, `合计 3 台`.
    Certain,
}

fn is_among(text: &str, words: &[&str]) -> bool {
    let letters = text.chars().filter(|letter| !letter.is_whitespace() && *letter != '-');
    let mut letters = letters.flat_map(char::to_lowercase);
    // Every cell comes this way, and most fail on their first letter.
    let Some(first) = letters.next() else { return false };
    words.iter().filter_map(|word| word.strip_prefix(first)).any(|rest| letters.clone().eq(rest.chars()))
}

/// Such as `East Total`, `Total meters` or `华东小计`.
fn has_label_at_edge(text: &str) -> bool {
    let edges = [text.split_once(' ').map(|parts| parts.0), text.rsplit_once(' ').map(|parts| parts.1)];
    let is_at_edge = |word: &&str| !word.is_ascii() && (text.starts_with(word) || text.ends_with(word));
    edges.into_iter().flatten().any(|word| is_among(word, &LABELS))
        || !text.is_ascii() && LABELS.iter().any(is_at_edge)
}

fn label(cell: &str) -> Option<Label> {
    if cell.len() > MAX_LABEL_LEN {
        return None;
    }
    let cell = cell.trim_matches(|edge: char| edge.is_whitespace() || "*=[]【】".contains(edge));
    let end = cell.find(|end: char| end.is_ascii_digit() || ":：(（".contains(end)).unwrap_or(cell.len());
    let (words, rest) = cell.split_at(end);
    let figure = rest.trim_start_matches([':', '：', '(', '（', ' ']);
    let is_plain = is_among(words, &PLAIN_WORDS);
    if !is_plain && !is_among(words, &LABELS) {
        let has_colon = rest.starts_with([':', '：']) && (figure.is_empty() || count(figure).is_some());
        return has_label_at_edge(cell.trim_end_matches([':', '：'])).then_some(if has_colon {
            Label::Certain
        } else {
            Label::Possible
        });
    }
    // total7 and total-7 are serials.
    let is_set_off = figure.len() < rest.len() || words.ends_with(' ') || !words.is_ascii();
    match rest {
        "" if is_plain => Some(Label::Possible),
        _ if figure.is_empty() || rest.starts_with(['(', '（']) => Some(Label::Certain),
        _ => (is_set_off && count(figure).is_some()).then_some(Label::Certain),
    }
}

/// The whole part of a figure such as `3`, `1,200.50`, `3 meters` or `3台`. Long or padded numbers are serials.
fn count(cell: &str) -> Option<u64> {
    let cell = cell.trim().trim_start_matches('共').trim_start();
    let end = cell.find(|end: char| !end.is_ascii_digit() && !",.".contains(end)).unwrap_or(cell.len());
    let (number, unit) = cell.split_at(end);
    let whole = number.split('.').next()?.replace(',', "");
    let is_serial = whole.len() > 9
        || whole.len() > 1 && whole.starts_with('0')
        || unit.starts_with(|first: char| first.is_ascii() && !" )".contains(first));
    whole.parse().ok().filter(|_| !is_serial)
}

/// Whether a cell of a row that gets a key is worth a warning.
pub fn may_be_label(cell: &str) -> bool {
    label(cell).is_some()
}

/// The cell that makes this a row of totals, if `earlier` rows came before it.
pub fn label_in(cells: &[String], column: usize, earlier: u64) -> Option<&str> {
    let first_filled = cells.iter().position(|cell| !cell.trim().is_empty());
    let identity = cells.get(column).map_or("", |cell| cell.trim());
    let makes_total = |&(index, cell): &(usize, &String)| {
        let Some(label) = label(cell) else { return false };
        let is_certain = label == Label::Certain;
        if index == column {
            return is_certain || identity.eq_ignore_ascii_case("total");
        }
        // In another column the word may be a value, such as a firm's name, unless a figure stands for the identity.
        let has_colon = cell.trim_end().ends_with([':', '：']);
        match count(identity) {
            Some(count) => index < column || count <= earlier || has_colon,
            None => !identity.contains(char::is_alphanumeric) || is_certain && Some(index) == first_filled,
        }
    };
    cells.iter().enumerate().find(makes_total).map(|(_, cell)| cell.as_str())
}
