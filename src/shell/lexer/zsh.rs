//! Rewrites zsh's own syntax into what the Bash grammar can parse. To Bash, each of these forms is an
//! error or means something that nobody wants, so one reading serves both shells.

use super::{Lexed, Lexer, WordPart, ends_word, is_name_character};
use crate::shell::paths::WILDCARDS;

/// A longer text in parentheses is not taken for part of a glob.
const MAX_GROUP_LENGTH: usize = 128;

impl<'a> Lexer<'a> {
    /// After `>`, drops the `!` or `|` with which `>!`, `>>|` or `>&!` overwrites a file regardless.
    pub(super) fn output_redirection(&mut self) {
        self.output.push('>');
        if self.cursor.skip("&!") || self.cursor.skip("&|") {
            return;
        }
        // zsh's `>>& file` is `&>> file`.
        let _ = self.cursor.skip("!")
            || self.cursor.skip("|")
            || (self.output.ends_with(">>") && self.cursor.skip("&"));
    }

    /// After `&`, takes the rest of `&!` or `&|`, which disown a background job.
    pub(super) fn take_disown(&mut self) -> bool {
        !self.output.ends_with('&') && (self.cursor.skip("!") || self.cursor.skip("|"))
    }

    /// After a `(` inside a glob, takes the rest of `(js|ts)` or `(.N)`, and returns the inside.
    pub(super) fn take_glob_group(&mut self) -> Option<&'a str> {
        let word = self.output.rsplit(ends_word).next()?;
        // `name=(a b)`, `a[1]=(…)` and Bash's `!(a)`, `@(a)` and `+(a)` are something else.
        let is_glob = word.contains(WILDCARDS) || word.contains('/');
        if !is_glob || word.ends_with(['=', '!', '@', '+']) {
            return None;
        }
        let mut rest = self.cursor.rest().char_indices().take(MAX_GROUP_LENGTH);
        let (length, end) =
            rest.find(|(_, c)| !c.is_ascii_graphic() || "()'\"`$\\;&<>{}".contains(*c))?;
        if end != ')' || length == 0 {
            return None;
        }
        let inside = self.cursor.take(length);
        self.cursor.skip(")");
        Some(inside)
    }

    /// Alternatives become braces, so `*.(js|ts)` is read as `*.{js,ts}`.
    pub(super) fn glob_group(&mut self, inside: &str) -> Lexed {
        if inside.contains('|') {
            self.output += &format!("{{{}}}", inside.replace('|', ","));
            return Ok(());
        }
        self.push_part(WordPart::GlobQualifiers(inside.to_owned()))
    }

    /// After `$name`, takes a subscript such as `[2]`, `[$i]` or `[2,-1]`, and returns the inside.
    pub(super) fn take_subscript(&mut self) -> Option<&'a str> {
        let inside = self.cursor.rest().strip_prefix('[')?;
        let length = inside.find(|c| !is_name_character(c) && !"$#@*,+-".contains(c))?;
        if length == 0 || !inside[length..].starts_with(']') {
            return None;
        }
        self.cursor.take("[".len() + length + "]".len());
        Some(&inside[..length])
    }

    /// After `$name`, takes modifiers such as the `:r` of `$file:r.md`. Followed by a letter, as in
    /// `$image:test`, they are more likely plain text for Bash.
    pub(super) fn take_modifiers(&mut self) -> &'a str {
        let mut length = 0;
        while let [b':', b'r' | b't' | b'h' | b'e', rest @ ..] =
            &self.cursor.rest().as_bytes()[length..]
            && !rest.first().is_some_and(u8::is_ascii_alphanumeric)
        {
            length += 2;
        }
        self.cursor.take(length)
    }
}
