//! Escapes, quotes and formats text for messages, so that no path, id or subject is read as a terminal
//! escape or as shell syntax.

use std::borrow::Cow;
use std::fmt::{Display, Write};

use jiff::Timestamp;

// Whatever tama prints may end up in a model's context, so every list in it has a limit.
const MAX_BYTES_IN_SENTENCE: usize = 500;
const MAX_WORDS_IN_COMMAND: usize = 10;
const MAX_LINES: usize = 20;
const MAX_BYTES_IN_LINES: usize = 1200;

/// Control characters, Unicode line separators, and the marks that reverse the direction of text.
fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` on one line, with unprintable characters written as escapes such as `\n`.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::new();
    for character in text.chars() {
        if is_unprintable(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    Cow::Owned(escaped)
}

/// `text` quoted as one shell word, for a command that can be run as printed.
pub fn shell_word(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return shlex::try_quote(text).expect("only NUL cannot be quoted, and it is unprintable");
    }
    Cow::Owned(shell_bytes(text.as_bytes()))
}

/// `bytes` as one shell word. Ordinary quotes would print control characters raw, so it uses `$'…'`
/// with octal escapes.
pub fn shell_bytes(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b' '..=b'~' if byte != b'\'' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("$'{}'", bytes.iter().map(escape).collect::<String>())
}

/// `bytes` without a leading UTF-8 byte order mark.
pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

pub fn hex(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len() * 2);
    for byte in bytes {
        write!(text, "{byte:02x}").expect("writing to a String cannot fail");
    }
    text
}

/// Joins the first items and counts the rest, as in `a, b and 3 more`. It shows at most `limit`, and
/// fewer if they are long.
pub fn listed<T: Display>(items: impl IntoIterator<Item = T>, limit: usize) -> String {
    match first_that_fit(items, limit, MAX_BYTES_IN_SENTENCE) {
        (shown, 0) => shown.join(", "),
        (shown, more) => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Joins all the items, for a list that is itself the answer.
pub fn listed_in_full<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    first_that_fit(items, usize::MAX, usize::MAX).0.join(", ")
}

/// The first of many `lines`, and then one that counts the rest and names the `option_or_command` that
/// lists them.
pub fn shortened<T: Display>(
    lines: impl IntoIterator<Item = T>,
    option_or_command: &str,
) -> Vec<String> {
    let (mut shown, more) = first_that_fit(lines, MAX_LINES, MAX_BYTES_IN_LINES);
    if more > 0 {
        shown.push(format!(
            "  and {more} more, which `{option_or_command}` lists"
        ));
    }
    shown
}

/// Whether a command can name all of `words` and still be read at a glance.
pub fn fits_in_command<T: Display>(words: impl IntoIterator<Item = T>) -> bool {
    first_that_fit(words, MAX_WORDS_IN_COMMAND, MAX_BYTES_IN_SENTENCE).1 == 0
}

/// The items that are within both limits, and the number of the others. The first always fits.
fn first_that_fit<T: Display>(
    items: impl IntoIterator<Item = T>,
    max_items: usize,
    max_bytes: usize,
) -> (Vec<String>, usize) {
    let mut items = items.into_iter();
    let mut shown = Vec::new();
    let mut bytes = 0;
    while let Some(item) = items.next() {
        let text = item.to_string();
        bytes += text.len();
        if !shown.is_empty() && (shown.len() == max_items || bytes > max_bytes) {
            return (shown, 1 + items.count());
        }
        shown.push(text);
    }
    (shown, 0)
}

/// The current time in whole seconds, as documents and refusals show it.
pub fn now() -> Timestamp {
    Timestamp::from_second(Timestamp::now().as_second()).expect("the present is a valid time")
}

/// A duration in its largest whole unit, such as `3 min`.
pub fn span(seconds: i64) -> String {
    match seconds {
        ..60 => format!("{} s", seconds.max(0)),
        60..3600 => format!("{} min", seconds / 60),
        3600..172_800 => format!("{} h", seconds / 3600),
        _ => format!("{} days", seconds / 86_400),
    }
}

/// A name as Git writes it in a patch or reads it in an attributes file: in quotes and with escapes, unless it is plain.
pub fn quote_c_style(name: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    let escaped: String = name.bytes().map(escape).collect();
    if escaped == name && !name.contains(' ') {
        escaped
    } else {
        format!("\"{escaped}\"")
    }
}

/// A Git glob pattern that matches only `text`.
pub fn escape_glob(text: &str) -> String {
    let mut pattern = String::new();
    for character in text.chars() {
        if matches!(character, '\\' | '*' | '?' | '[') {
            pattern.push('\\');
        }
        pattern.push(character);
    }
    pattern
}
