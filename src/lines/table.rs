//! Gives each distinct line a number, so that texts are compared as lists of numbers.

use imara_diff::{Interner, Token};
use memchr::{memchr, memchr_iter, memrchr};

use crate::store::delta::equal_ends;

/// What a line looks like from a distance: enough to tell where a block begins and ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    /// In columns; `None` for a blank line.
    pub indent: Option<usize>,
    pub ending: LineEnd,
    /// Whether it begins with a closing bracket, as `],` and `} else {` do.
    pub closes: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum LineEnd {
    Blank,
    Comma,
    /// An opening bracket or a colon.
    Opener,
    /// A closing bracket with no words before it.
    Closer,
    Other,
}

struct LineFacts {
    shape: Shape,
    has_words: bool,
    is_property: bool,
}

impl LineFacts {
    fn of(line: &[u8]) -> Self {
        let text = line.trim_ascii_end();
        let has_words = text.iter().any(is_word_byte);
        let mut indent = 0;
        for byte in text {
            match byte {
                b' ' => indent += 1,
                b'\t' => indent += 8 - indent % 8,
                _ => break,
            }
        }
        let shape = Shape {
            indent: (!text.is_empty()).then_some(indent),
            closes: matches!(text.trim_ascii_start().first(), Some(b'}' | b']' | b')')),
            ending: match text.last() {
                None => LineEnd::Blank,
                Some(b',') => LineEnd::Comma,
                Some(b'{' | b'[' | b'(' | b':') => LineEnd::Opener,
                Some(b'}' | b']' | b')') if !has_words => LineEnd::Closer,
                Some(_) => LineEnd::Other,
            },
        };
        Self {
            shape,
            has_words,
            is_property: line.starts_with(b"\0"),
        }
    }
}

pub struct LineTable {
    lines: Interner<Vec<u8>>,
    /// By token. A weave asks about every line at every step.
    facts: Vec<LineFacts>,
    /// What [`Self::split`] adds to a last line that has no newline.
    newline: &'static [u8],
}

impl LineTable {
    /// A table for versions of one file. The first of `texts` with a newline tells LF from CRLF.
    pub fn for_texts<'a>(texts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut lines = texts.into_iter().flat_map(split_after_newlines);
        let newline: &[u8] = match lines.find(|line| line.ends_with(b"\n")) {
            Some(line) if line.ends_with(b"\r\n") => b"\r\n",
            _ => b"\n",
        };
        Self {
            lines: Interner::new(1024),
            facts: Vec::new(),
            newline,
        }
    }

    pub fn token(&mut self, line: &[u8]) -> Token {
        let token = self.lines.intern(line.to_vec());
        if token.0 as usize == self.facts.len() {
            self.facts.push(LineFacts::of(line));
        }
        token
    }

    pub fn text(&self, line: Token) -> &[u8] {
        &self.lines[line]
    }

    /// Every token's number is below this.
    pub fn token_count(&self) -> u32 {
        self.lines.num_tokens()
    }

    /// The lines of `text`. A missing last newline is supplied, so that appending does not change that line.
    pub fn split(&mut self, text: &[u8]) -> Vec<Token> {
        let mut tokens = Vec::new();
        for line in split_after_newlines(text) {
            if line.ends_with(b"\n") {
                tokens.push(self.token(line));
            } else {
                tokens.push(self.token(&[line, self.newline].concat()));
            }
        }
        tokens
    }

    /// Like [`Self::split`], and quicker for a `text` that begins and ends like an `earlier` one, whose
    /// lines are known.
    pub fn split_like(&mut self, text: &[u8], earlier: &[u8], known: &[Token]) -> Vec<Token> {
        let (start, end) = equal_ends(earlier, text);
        let start = memrchr(b'\n', &text[..start]).map_or(0, |newline| newline + 1);
        let equal_from = text.len() - end;
        let end = memchr(b'\n', &text[equal_from..]).map_or(text.len(), |at| equal_from + at + 1);
        let count_lines =
            |text: &[u8]| memchr_iter(b'\n', text).count() + usize::from(lacks_last_newline(text));
        [
            &known[..count_lines(&text[..start])],
            &self.split(&text[start..end]),
            &known[known.len() - count_lines(&text[end..])..],
        ]
        .concat()
    }

    /// The lines of `text` as they are: a last line without its newline differs from one with it.
    pub fn split_exactly(&mut self, text: &[u8]) -> Vec<Token> {
        split_after_newlines(text)
            .map(|line| self.token(line))
            .collect()
    }

    pub fn join(&self, lines: &[Token], drop_last_newline: bool) -> Vec<u8> {
        let mut text = Vec::new();
        for line in lines {
            text.extend_from_slice(self.text(*line));
        }
        if drop_last_newline {
            let length = if text.ends_with(self.newline) {
                self.newline.len()
            } else {
                1
            };
            text.truncate(text.len().saturating_sub(length));
        }
        text
    }

    pub fn shape(&self, line: Token) -> Shape {
        self.facts[line.0 as usize].shape
    }

    /// Whether the line is more than blanks and punctuation.
    pub fn has_words(&self, line: Token) -> bool {
        self.facts[line.0 as usize].has_words
    }

    /// Whether the line stands for a property of the file. Those begin with NUL, which no text has.
    pub fn is_property(&self, line: Token) -> bool {
        self.facts[line.0 as usize].is_property
    }
}

pub fn is_word_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii()
}

fn split_after_newlines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|byte| *byte == b'\n')
}

pub fn lacks_last_newline(text: &[u8]) -> bool {
    text.last().is_some_and(|last| *last != b'\n')
}
