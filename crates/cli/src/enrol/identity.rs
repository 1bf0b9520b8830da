//! What no list means as an identity, whether or not it is a table.

use std::sync::LazyLock;

use anyhow::{Result, bail, ensure};
use regex_syntax::hir::{Class, ClassUnicode, HirKind};

/// Those that [`is_error_cell`] cannot tell by their form, or that may have lost their capitals.
const ERROR_CELLS: [&str; 18] = [
    "#N/A",
    "#NV",
    "#N/D",
    "#N/B",
    "#Н/Д",
    "#GETTING_DATA",
    "#ERROR",
    "#ERROR!",
    "#REF!",
    "#VALUE!",
    "#DIV/0!",
    "#NAME?",
    "#NUM!",
    "#NULL!",
    "#SPILL!",
    "#CALC!",
    "#DELETED",
    "#NUM",
];

static IGNORABLE: LazyLock<ClassUnicode> = LazyLock::new(|| {
    match regex_syntax::parse(r"\p{Default_Ignorable_Code_Point}").map(|hir| hir.into_kind()) {
        Ok(HirKind::Class(Class::Unicode(class))) => class,
        _ => unreachable!("the feature unicode-bool has this property"),
    }
});

pub fn is_unseen(character: char) -> bool {
    character.is_whitespace()
        || !character.is_ascii()
            && IGNORABLE.iter().any(|range| (range.start()..=range.end()).contains(&character))
}

/// An identity is exact bytes, so what a person would not see in it is refused, as is what a spreadsheet made of it.
pub fn check(identity: &str) -> Result<()> {
    let edges = [identity.chars().next(), identity.chars().next_back()];
    if let Some(unseen) = edges.into_iter().flatten().find(|edge| is_unseen(*edge)) {
        let code = u32::from(unseen);
        bail!("the identity {identity:?} has a space or an invisible character around it (U+{code:04X})");
    }
    let is_control = |character: char| character.is_control() && character != '\t';
    ensure!(
        !identity.contains(is_control),
        "the identity {identity:?} has a line break or a control character"
    );
    // A table of one column passes for a plain list, with some of its cells in quotes.
    let cell = identity.trim_matches(['"', '\'', ',', ';']);
    ensure!(
        !is_scientific(cell),
        "{identity:?} is a number that a spreadsheet has rounded; save the column as text"
    );
    ensure!(!is_error_cell(cell), "{identity:?} is a spreadsheet's error, and not an identity");
    Ok(())
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Such as 8.61234E+14, which is what becomes of an IMEI. 12e4 and 1234E-567 are as likely to be serials.
fn is_scientific(cell: &str) -> bool {
    let Some((mantissa, exponent)) = cell.trim_start_matches(['-', '+']).split_once(['e', 'E']) else {
        return false;
    };
    let digits = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
    is_digits(digits)
        && match mantissa.split_once(['.', ',']) {
            Some((whole, fraction)) => {
                is_digits(&[whole, fraction].concat()) && (exponent.starts_with('+') || digits.len() <= 3)
            }
            None if exponent.starts_with('-') => {
                is_digits(mantissa) && mantissa.len() == 1 && digits.len() == 2
            }
            None => is_digits(mantissa) && exponent.starts_with('+'),
        }
}

/// Most are a word in capitals between # and ! or ?, in the spreadsheet's language. LibreOffice also has Err:502.
fn is_error_cell(cell: &str) -> bool {
    let Some(rest) = cell.strip_prefix('#') else {
        return cell.strip_prefix("Err:").is_some_and(|code| code.len() == 3 && is_digits(code));
    };
    let is_word = |word: &str| {
        word.chars().filter(|letter| letter.is_uppercase()).count() >= 3
            && word.chars().all(|letter| letter.is_uppercase() || "/0_.¡¿".contains(letter))
    };
    let is_too_narrow = rest.len() >= 2 && rest.bytes().all(|byte| byte == b'#');
    rest.strip_suffix(['!', '?']).is_some_and(is_word)
        || is_too_narrow
        || rest.starts_with("N/A ")
        || ERROR_CELLS.iter().any(|error| error.eq_ignore_ascii_case(cell))
}
