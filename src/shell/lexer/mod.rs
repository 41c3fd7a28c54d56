//! Reduces a command to a *skeleton*: its syntax, without quoted text, expansions, here-documents
//! or comments.
//!
//! Each part taken out is stored as a [`WordPart`] and leaves a placeholder, one private-use
//! character that holds the part's index. With placeholders shown as ① ② ③:
//!
//! ```text
//! command    rm 'a b' $dir/x; cat <<EOF  # a comment
//!            git stash
//!            EOF
//! skeleton   rm ① ②/x; cat <ⓘ③
//! parts      ① Literal("a b")   ② Parameter("dir")   ③ Literal("git stash\n")
//! ```
//!
//! ⓘ is [`INLINE_INPUT`]. In a skeleton, a word is simply what lies between blanks.
//!
//! This pass exists because tree-sitter-bash misreads several valid here-documents, and its error
//! recovery may skip a quote. Either would turn prose, such as a commit message, into commands.

mod cursor;
mod here_document;
mod zsh;

use super::{MAX_DEPTH, MAX_SKELETON_LENGTH, UNKNOWN};
use cursor::Cursor;
use here_document::HereDocument;

/// Follows `<` in a skeleton when the rest of the word is the input itself (a here-document or a
/// here-string), not the name of a file.
pub const INLINE_INPUT: char = '\u{f0000}';
const FIRST_PLACEHOLDER: u32 = INLINE_INPUT as u32 + 1;

/// How many characters to search for the `))` that tells arithmetic from nested subshells.
const MAX_ARITHMETIC_LENGTH: usize = 256;

/// The character that stands for entry `index` of a table. `None` past the end of Unicode.
pub fn placeholder(index: usize) -> Option<char> {
    char::from_u32(u32::try_from(index).ok()?.checked_add(FIRST_PLACEHOLDER)?)
}

/// The inverse of [`placeholder`]. `None` for an ordinary character.
pub fn placeholder_index(character: char) -> Option<usize> {
    let index = u32::from(character).checked_sub(FIRST_PLACEHOLDER)?;
    Some(index as usize)
}

#[derive(Debug, Clone)]
pub enum WordPart {
    /// Quoted or escaped text, or the body of a here-document.
    Literal(String),
    /// `$expression` or `${expression}`.
    Parameter { expression: String, quoted: bool },
    /// zsh's `$array[subscript]`, and any `modifiers` after it.
    Element {
        array: String,
        subscript: String,
        modifiers: String,
        quoted: bool,
    },
    /// `$(…)`, backticks, `<(…)`, `>(…)` or `=(…)`.
    Substitution { skeleton: String, quoted: bool },
    /// The `.N` of zsh's `*.log(.N)`.
    GlobQualifiers(String),
}

pub struct Skeleton {
    pub text: String,
    /// Something that may run a command is missing from `text`: a line with an unclosed quote, or
    /// a substitution in a here-document, in arithmetic or in `${…}`.
    pub omits_commands: bool,
}

/// Returns the skeleton of `command` and appends its parts to `parts`. `None` if it is over a limit.
pub fn lex(command: &str, parts: &mut Vec<WordPart>) -> Option<Skeleton> {
    let mut lexer = Lexer {
        cursor: Cursor::new(command),
        parts,
        output: String::new(),
        pending_documents: Vec::new(),
        substitution_depth: 0,
        complete_lines_length: 0,
        omits_commands: false,
    };
    match lexer.commands() {
        Ok(()) => {}
        Err(LexError::OverLimit) => return None,
        // The shell still runs the lines before the one that it cannot finish.
        Err(LexError::Unclosed) => {
            lexer.output.truncate(lexer.complete_lines_length);
            lexer.omits_commands = true;
        }
    }
    Some(Skeleton {
        text: lexer.output,
        omits_commands: lexer.omits_commands,
    })
}

enum LexError {
    /// The text ends inside a quote or an expansion.
    Unclosed,
    OverLimit,
}

type Lexed = Result<(), LexError>;

struct Lexer<'a> {
    cursor: Cursor<'a>,
    parts: &'a mut Vec<WordPart>,
    /// The skeleton so far of the innermost substitution, or of the command if none is open.
    output: String,
    /// Here-documents whose bodies start on the next line, each with its index in `parts`.
    pending_documents: Vec<(usize, HereDocument)>,
    substitution_depth: usize,
    /// The length of the command's skeleton at the end of its last complete line.
    complete_lines_length: usize,
    omits_commands: bool,
}

impl<'a> Lexer<'a> {
    /// Reads to the end of the text, or to the parenthesis that closes the open substitution.
    fn commands(&mut self) -> Lexed {
        let mut open_parentheses = 0_usize;
        let mut in_pipeline = false;
        while let Some(character) = self.cursor.take_char() {
            if self.output.len() > MAX_SKELETON_LENGTH || open_parentheses > MAX_DEPTH {
                return Err(LexError::OverLimit);
            }
            match character {
                '\\' => self.backslash()?,
                '\'' => self.single_quoted()?,
                '"' => self.double_quoted()?,
                '$' if self.cursor.skip("'") => self.ansi_c_quoted()?,
                '$' => self.dollar(false)?,
                '`' => self.backticks(false)?,
                '#' if self.is_at_word_start() => self.comment(),
                '<' | '>' if self.cursor.skip("(") => self.substitution(true)?,
                '=' if self.is_at_word_start() && self.cursor.skip("(") => {
                    self.substitution(true)?
                }
                '>' => self.output_redirection(),
                '&' if self.take_disown() => self.output.push('&'),
                '<' if self.cursor.skip("<<") => self.here_string(),
                '<' if self.cursor.skip("<") => self.here_document()?,
                // `<>` opens its file for writing too.
                '<' if self.cursor.skip(">") => self.output.push('>'),
                '(' if let Some(expression) = self.take_arithmetic() => {
                    let is_loop_header = expression.contains(';');
                    self.output
                        .push_str(if is_loop_header { "((;;))" } else { ":" });
                }
                '(' if let Some(inside) = self.take_glob_group() => self.glob_group(inside)?,
                ')' if open_parentheses == 0 && self.in_substitution() => return Ok(()),
                '\n' => self.end_of_line(&mut in_pipeline),
                _ if needs_quoting(character) => self.push_literal(character)?,
                _ => {
                    match character {
                        '(' => open_parentheses += 1,
                        ')' => {
                            open_parentheses = open_parentheses.saturating_sub(1);
                            in_pipeline = false;
                        }
                        ';' => in_pipeline = false,
                        '|' => in_pipeline = true,
                        _ => {}
                    }
                    self.output.push(character);
                }
            }
        }
        if self.in_substitution() {
            return Err(LexError::Unclosed);
        }
        Ok(())
    }

    fn in_substitution(&self) -> bool {
        self.substitution_depth > 0
    }

    fn is_at_word_start(&self) -> bool {
        self.output.is_empty() || self.output.ends_with(ends_word)
    }

    fn push_part(&mut self, part: WordPart) -> Lexed {
        let placeholder = placeholder(self.parts.len()).ok_or(LexError::OverLimit)?;
        self.output.push(placeholder);
        self.parts.push(part);
        Ok(())
    }

    fn push_literal(&mut self, text: impl Into<String>) -> Lexed {
        self.push_part(WordPart::Literal(text.into()))
    }

    // Each of the following is called just after the characters that open its construct.

    fn comment(&mut self) {
        self.cursor.take_while(|c| c != '\n');
    }

    fn backslash(&mut self) -> Lexed {
        match self.cursor.take_char() {
            Some('\n') => Ok(()),
            Some(escaped) => self.push_literal(escaped),
            None => self.push_literal('\\'),
        }
    }

    fn single_quoted(&mut self) -> Lexed {
        let text = self.cursor.take_while(|c| c != '\'');
        if !self.cursor.skip("'") {
            return Err(LexError::Unclosed);
        }
        self.push_literal(text)
    }

    /// `$'…'`. Any escape but the three common ones makes the text unknown.
    fn ansi_c_quoted(&mut self) -> Lexed {
        let escaped = self.cursor.take_quoted('\'').ok_or(LexError::Unclosed)?;
        let text = escaped
            .replace("\\n", "\n")
            .replace("\\t", "\t")
            .replace("\\'", "'")
            .replace('\\', UNKNOWN);
        self.push_literal(text)
    }

    fn double_quoted(&mut self) -> Lexed {
        const SPECIAL: [char; 4] = ['"', '\\', '$', '`'];
        let mut text = String::new();
        loop {
            text.push_str(self.cursor.take_while(|c| !SPECIAL.contains(&c)));
            match self.cursor.take_char().ok_or(LexError::Unclosed)? {
                '"' => return self.push_literal(text),
                '$' => {
                    self.push_literal(std::mem::take(&mut text))?;
                    self.dollar(true)?;
                }
                '`' => {
                    self.push_literal(std::mem::take(&mut text))?;
                    self.backticks(true)?;
                }
                backslash => {
                    if self.cursor.rest().starts_with(SPECIAL) {
                        text.push_str(self.cursor.take(1));
                    } else if !self.cursor.skip("\n") {
                        text.push(backslash);
                    }
                }
            }
        }
    }

    fn dollar(&mut self, quoted: bool) -> Lexed {
        if self.cursor.skip("(") {
            return match self.take_arithmetic() {
                Some(_) => self.push_literal(UNKNOWN),
                None => self.substitution(quoted),
            };
        }
        let has_braces = self.cursor.rest().starts_with('{');
        let mut expression = self.take_parameter()?.to_owned();
        if expression.is_empty() {
            return self.push_literal('$');
        }
        if !has_braces && let Some(subscript) = self.take_subscript() {
            let modifiers = self.take_modifiers().to_owned();
            return self.push_part(WordPart::Element {
                array: expression,
                subscript: subscript.to_owned(),
                modifiers,
                quoted,
            });
        }
        if !has_braces {
            expression += self.take_modifiers();
        }
        self.push_part(WordPart::Parameter { expression, quoted })
    }

    /// Takes `{expression}`, a one-character parameter such as `1` or `@`, or a variable's name.
    fn take_parameter(&mut self) -> Result<&'a str, LexError> {
        if self.cursor.skip("{") {
            let length = find_closing(self.cursor.rest().char_indices(), '{', '}');
            let expression = self.cursor.take(length.ok_or(LexError::Unclosed)?);
            self.cursor.skip("}");
            self.note_omitted(expression);
            return Ok(expression);
        }
        let is_special = |c: char| c.is_ascii_digit() || "@*#?$!-".contains(c);
        if self.cursor.rest().starts_with(is_special) {
            return Ok(self.cursor.take(1));
        }
        Ok(self.cursor.take_while(is_name_character))
    }

    /// After one `(`, takes the rest of `((…))`, in which `<<` and `>` are not redirections.
    fn take_arithmetic(&mut self) -> Option<&'a str> {
        let inside = self.cursor.rest().strip_prefix('(')?;
        let searched = inside.char_indices().take(MAX_ARITHMETIC_LENGTH);
        let length = find_closing(searched, '(', ')')?;
        if !inside[length..].starts_with("))") {
            return None;
        }
        let expression = self.cursor.take("(".len() + length + "))".len());
        self.note_omitted(expression);
        Some(expression)
    }

    fn backticks(&mut self, quoted: bool) -> Lexed {
        let command = self.cursor.take_quoted('`').ok_or(LexError::Unclosed)?;
        let inner = lex(command, self.parts).ok_or(LexError::OverLimit)?;
        let nests_backticks = command.contains('`');
        self.omits_commands |= inner.omits_commands || nests_backticks;
        self.push_part(WordPart::Substitution {
            skeleton: inner.text,
            quoted,
        })
    }

    fn substitution(&mut self, quoted: bool) -> Lexed {
        if self.substitution_depth == MAX_DEPTH {
            return Err(LexError::OverLimit);
        }
        // A newline inside the substitution does not start the bodies of the outer here-documents.
        let outer_documents = std::mem::take(&mut self.pending_documents);
        let outer_output = std::mem::take(&mut self.output);
        self.substitution_depth += 1;
        let result = self.commands();
        self.substitution_depth -= 1;
        let skeleton = std::mem::replace(&mut self.output, outer_output);
        self.pending_documents.splice(..0, outer_documents);
        result?;
        self.push_part(WordPart::Substitution { skeleton, quoted })
    }

    fn here_string(&mut self) {
        self.cursor.take_while(|c| c == ' ');
        self.output.extend(['<', INLINE_INPUT]);
    }

    /// Leaves an empty part, which [`Self::end_of_line`] replaces with the body.
    fn here_document(&mut self) -> Lexed {
        let document = HereDocument::take_header(&mut self.cursor).ok_or(LexError::Unclosed)?;
        self.pending_documents.push((self.parts.len(), document));
        self.output.extend(['<', INLINE_INPUT]);
        self.push_literal("")
    }

    fn end_of_line(&mut self, in_pipeline: &mut bool) {
        self.output.truncate(self.output.trim_end().len());
        // Without a `;` after a long pipeline, the grammar takes the next line for more arguments.
        let continues = self.output.ends_with(['|', '&', '(', '{']);
        if *in_pipeline && !continues {
            self.output.push(';');
            *in_pipeline = false;
        }
        self.output.push('\n');
        self.here_document_bodies();
        if !self.in_substitution() {
            self.complete_lines_length = self.output.len();
        }
    }

    fn here_document_bodies(&mut self) {
        let in_substitution = self.in_substitution();
        for (index, document) in std::mem::take(&mut self.pending_documents) {
            let body = document.take_body(&mut self.cursor, in_substitution);
            if document.expands {
                self.note_omitted(body);
            }
            self.parts[index] = WordPart::Literal(body.to_owned());
        }
    }

    /// For text that the shell expands and the lexer does not look into.
    fn note_omitted(&mut self, text: &str) {
        let unescaped = text
            .replace("\\\\", "")
            .replace("\\`", "")
            .replace("\\$", "")
            .replace("$((", "");
        self.omits_commands |= unescaped.contains("$(") || unescaped.contains('`');
    }
}

/// Whether `character` may be part of a variable's name.
pub fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn ends_word(character: char) -> bool {
    " \t\n;&|()<>".contains(character)
}

/// Whether `character` is ordinary to the shell, but would be taken for a placeholder or a blank
/// in a skeleton.
fn needs_quoting(character: char) -> bool {
    character >= INLINE_INPUT
        || (character.is_control() && character != '\t')
        || (character.is_whitespace() && !character.is_ascii())
}

/// The offset of the `close` that matches a bracket opened just before `characters`.
fn find_closing(
    characters: impl Iterator<Item = (usize, char)>,
    open: char,
    close: char,
) -> Option<usize> {
    let mut depth = 1_usize;
    for (offset, character) in characters {
        if character == open {
            depth += 1;
        } else if character == close {
            depth -= 1;
            if depth == 0 {
                return Some(offset);
            }
        }
    }
    None
}
