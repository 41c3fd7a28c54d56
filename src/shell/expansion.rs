//! Expands a word of a skeleton in the shell's order: braces, `~`, parameters and command
//! substitutions, field splitting, globs.

use super::globs::Qualifiers;
use super::lexer::{WordPart, placeholder_index};
use super::paths::{WILDCARDS, last_component};
use super::reader::{POSITIONAL, Reader};
use super::{UNKNOWN, is_known};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Globs {
    Expand,
    Keep,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum FieldSplitting {
    On,
    Off,
}

/// One argument, before globs are expanded.
#[derive(Default)]
struct Field {
    text: String,
    /// The same text as a glob pattern, with quoted wildcards escaped.
    pattern: String,
    has_wildcard: bool,
    has_quotes: bool,
    qualifiers: Qualifiers,
}

impl Field {
    fn push(&mut self, text: &str, quoted: bool) {
        self.text.push_str(text);
        self.has_quotes |= quoted;
        if !text.contains(WILDCARDS) {
            self.pattern.push_str(text);
        } else if quoted {
            self.pattern.push_str(&glob::Pattern::escape(text));
        } else {
            self.pattern.push_str(text);
            self.has_wildcard = true;
        }
    }

    /// An empty `$x` gives no argument, while an empty `"$x"` gives one.
    fn is_argument(&self) -> bool {
        self.has_quotes || !self.text.is_empty()
    }
}

impl Reader {
    /// The arguments that blank-separated `words` become.
    pub fn expand_words(&mut self, words: &str) -> Vec<String> {
        words
            .split_whitespace()
            .flat_map(|word| self.expand_word(word, Globs::Expand))
            .collect()
    }

    /// The arguments that `word` becomes.
    pub fn expand_word(&mut self, word: &str, globs: Globs) -> Vec<String> {
        let mut arguments = Vec::new();
        for word in self.expand_braces(word) {
            for field in self.fields(&word, FieldSplitting::On) {
                if globs == Globs::Expand && field.has_wildcard && is_known(&field.text) {
                    let matches = self.glob(&field.pattern, field.qualifiers);
                    if !matches.is_empty() || field.qualifiers.may_match_nothing {
                        arguments.extend(matches);
                        continue;
                    }
                }
                if field.is_argument() {
                    arguments.push(field.text);
                }
            }
        }
        arguments
    }

    /// The text that `word` becomes where the shell does not split it, as in an assignment.
    pub fn expand_unsplit(&mut self, word: &str) -> String {
        let fields = self.fields(word, FieldSplitting::Off);
        let texts: Vec<String> = fields.into_iter().map(|field| field.text).collect();
        texts.join(" ")
    }

    /// Replaces `~` and the placeholders in `word`. If `x` is `1 2`, then `a$x"$x"` gives the two
    /// fields `a1` and `21 2`. Each further element of an array also starts a field.
    fn fields(&mut self, word: &str, splitting: FieldSplitting) -> Vec<Field> {
        let mut fields = Vec::new();
        let mut field = Field::default();
        let word = self.expand_tilde(word, &mut field);
        self.spend_on(word);
        for character in word.chars() {
            let Some(part) = self.word_part(character) else {
                field.push(character.encode_utf8(&mut [0; 4]), false);
                continue;
            };
            if let WordPart::GlobQualifiers(letters) = &part {
                field.qualifiers = Qualifiers::parse(letters);
                field.has_wildcard = true;
                continue;
            }
            let (values, quoted) = self.expand_part(part);
            // zsh does not split `$file`, and whoever puts a file's name there means that file.
            let names_one_file =
                || matches!(&values[..], [value] if value.contains(' ') && self.exists(value));
            let splits = splitting == FieldSplitting::On && !quoted && !names_one_file();
            let is_separator = |c: char| splits && c.is_ascii_whitespace();
            let texts = values.iter().flat_map(|value| value.split(is_separator));
            for (index, text) in texts.enumerate() {
                if !self.spend_on(text) {
                    return Vec::new();
                }
                if index > 0 {
                    fields.push(std::mem::take(&mut field));
                }
                field.push(text, quoted);
            }
        }
        fields.push(field);
        fields
    }

    /// Adds the folder for a leading `~` or `~user` to `field`, and returns the rest of `word`.
    fn expand_tilde<'a>(&self, word: &'a str, field: &mut Field) -> &'a str {
        if !word.starts_with('~') {
            return word;
        }
        let (prefix, rest) = word.split_at(word.find('/').unwrap_or(word.len()));
        if prefix == "~" {
            field.push(&self.expand_parameter("HOME").concat(), true);
        } else {
            field.push(UNKNOWN, true);
        }
        rest
    }

    fn word_part(&self, placeholder: char) -> Option<WordPart> {
        let index = placeholder_index(placeholder)?;
        self.word_parts.get(index).cloned()
    }

    /// The values of `part`, and whether it is quoted.
    fn expand_part(&mut self, part: WordPart) -> (Vec<String>, bool) {
        match part {
            WordPart::Literal(text) => (vec![text], true),
            WordPart::GlobQualifiers(_) => (Vec::new(), true),
            WordPart::Parameter { expression, quoted } => {
                (self.expand_parameter(&expression), quoted)
            }
            WordPart::Element {
                array,
                subscript,
                modifiers,
                quoted,
            } => {
                let values = self.known_elements(&array, &subscript, &modifiers);
                (values.unwrap_or_else(|| vec![UNKNOWN.to_owned()]), quoted)
            }
            WordPart::Substitution { skeleton, quoted } => {
                let output = self.in_subshell(|reader| reader.follow_skeleton(&skeleton, UNKNOWN));
                (vec![output.trim_end_matches('\n').to_owned()], quoted)
            }
        }
    }

    /// The values of `${expression}`: one, unless it is a whole array.
    pub fn expand_parameter(&self, expression: &str) -> Vec<String> {
        self.known_parameter(expression)
            .unwrap_or_else(|| vec![UNKNOWN.to_owned()])
    }

    fn known_parameter(&self, expression: &str) -> Option<Vec<String>> {
        if expression == POSITIONAL || expression.ends_with("[@]") {
            let array = expression.strip_suffix("[@]").unwrap_or(POSITIONAL);
            return Some(self.shell.variables.get(array)?.to_vec());
        }
        // To zsh, `$files` is the whole array, and `${=words}` is split as Bash splits `$words`.
        let expression = expression.strip_prefix('=').unwrap_or(expression);
        if let Some(array) = self
            .shell
            .variables
            .get(expression)
            .filter(|array| array.len() > 1)
        {
            return Some(array.to_vec());
        }
        let name_length = expression.find(['%', '#', ':']).unwrap_or(expression.len());
        let (name, modifier) = expression.split_at(name_length);
        let value = apply_modifier(self.variable(name)?, modifier)?;
        Some(vec![value.to_owned()])
    }

    /// The values of zsh's `$array[subscript]`.
    fn known_elements(&self, array: &str, subscript: &str, modifiers: &str) -> Option<Vec<String>> {
        let values = self.known_parameter(array)?;
        // With one value it may be no array, and in Bash's `$prefix[0-9]` the brackets are a glob.
        if let [value] = &values[..]
            && !["1", "-1", "@", "*"].contains(&subscript)
        {
            let is_glob = !subscript.contains(['$', ',']);
            return is_glob.then(|| vec![format!("{value}[{subscript}]{modifiers}")]);
        }
        // An unknown value may stand for any number of elements.
        if !values.iter().all(|value| is_known(value)) {
            return None;
        }
        let (first, last) = match subscript {
            "@" | "*" => ("1", "-1"),
            _ => subscript.split_once(',').unwrap_or((subscript, subscript)),
        };
        let range =
            self.element_index(first, values.len())?..=self.element_index(last, values.len())?;
        let modified = |value: &String| apply_modifier(value, modifiers).map(str::to_owned);
        values.get(range)?.iter().map(modified).collect()
    }

    /// Which of `length` elements a number or a variable means. zsh counts from 1, or back from -1.
    fn element_index(&self, subscript: &str, length: usize) -> Option<usize> {
        let number: isize = match subscript.parse() {
            Ok(number) => number,
            Err(_) => self
                .variable(subscript.trim_start_matches('$'))?
                .parse()
                .ok()?,
        };
        if number < 0 {
            length.checked_add_signed(number)
        } else {
            number.unsigned_abs().checked_sub(1)
        }
    }

    fn variable(&self, name: &str) -> Option<&str> {
        if name == "PWD" {
            return Some(self.shell.cwd.as_ref()?.as_str());
        }
        let (array, index) = match name.parse::<usize>() {
            Ok(position @ 1..) => (POSITIONAL, position - 1),
            _ => (name, 0),
        };
        Some(self.shell.variables.get(array)?.get(index)?)
    }
}

/// Applies what follows the name in `${name%.*}`, `${name%suffix}`, `${name#prefix}`,
/// `${name:-default}`, `${name:?message}` or zsh's `${name:t:r}`. `None` for anything else.
fn apply_modifier<'a>(value: &'a str, modifier: &str) -> Option<&'a str> {
    let Some((operator, operand)) = modifier.split_at_checked(1) else {
        return Some(value);
    };
    let is_literal = !operand.contains(['*', '?', '[', '$', '%', '#', '"', '\\']);
    match operator {
        ":" if operand.starts_with(['-', '?']) && !value.is_empty() => Some(value),
        _ if !is_known(value) => None,
        ":" => operand.split(':').try_fold(value, part_of_path),
        "%" if operand == ".*" => Some(value.rsplit_once('.').map_or(value, |(stem, _)| stem)),
        "%" if is_literal => Some(value.strip_suffix(operand).unwrap_or(value)),
        "#" if is_literal => Some(value.strip_prefix(operand).unwrap_or(value)),
        _ => None,
    }
}

/// zsh's modifiers for the head, tail, root and extension of a path.
fn part_of_path<'a>(path: &'a str, modifier: &str) -> Option<&'a str> {
    let extension = last_component(path)
        .rsplit_once('.')
        .map(|(_, extension)| extension);
    match (modifier, extension) {
        ("h", _) => Some(path.rsplit_once('/').map_or(".", |(folder, _)| folder)),
        ("t", _) => Some(last_component(path)),
        ("r", Some(extension)) => Some(&path[..path.len() - extension.len() - ".".len()]),
        ("r", None) => Some(path),
        ("e", _) => Some(extension.unwrap_or_default()),
        _ => None,
    }
}
