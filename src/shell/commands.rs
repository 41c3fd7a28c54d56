//! Follows one command: its redirections, then its assignments, then the program.

use camino::Utf8PathBuf;

use super::expansion::Globs;
use super::lexer::{INLINE_INPUT, is_name_character};
use super::parser::{ListItem, Redirection, ShellCommand};
use super::reader::Reader;
use super::{Action, UNKNOWN, programs};

/// The name and the value, if `word` is `NAME=value` or `NAME+=value`.
pub fn split_assignment(word: &str) -> Option<(&str, &str)> {
    let (target, value) = word.split_once('=')?;
    let name = target.trim_end_matches('+');
    let is_name = !name.is_empty() && name.chars().all(is_name_character);
    is_name.then_some((target, value))
}

/// Where a command's redirections connect it.
struct Streams {
    input: String,
    /// The first file that it writes to, not counting devices.
    output_file: Option<Utf8PathBuf>,
}

impl Reader {
    pub fn follow_list_item(&mut self, item: &ListItem, skeleton: &str, input: &str) -> String {
        let Some(command) = ShellCommand::from_item(item, skeleton) else {
            return UNKNOWN.to_owned();
        };
        let mut streams = Streams {
            input: input.to_owned(),
            output_file: None,
        };
        for redirection in &command.redirections {
            self.redirect(redirection, &mut streams);
        }
        let output = match command.compound {
            Some(node) => self.follow_compound(node, skeleton, &streams.input),
            None => self.follow_simple_command(&command.words, &streams.input),
        };
        let Some(file) = streams.output_file else {
            return output;
        };
        self.written_files.insert(file, output);
        UNKNOWN.to_owned()
    }

    fn redirect(&mut self, redirection: &Redirection, streams: &mut Streams) {
        let inline_input = redirection.target.strip_prefix(INLINE_INPUT);
        let target = match inline_input {
            Some(text) => self.expand_unsplit(text),
            None => {
                let mut words = self.expand_word(redirection.target, Globs::Expand);
                words.pop().unwrap_or_default()
            }
        };
        match redirection.operator {
            "<" if inline_input.is_some() => streams.input = target,
            "<" => streams.input = self.contents_of(&target),
            // These duplicate or close a file descriptor.
            "<&" => {}
            ">&" if target.chars().all(|c| c.is_ascii_digit() || c == '-') => {}
            _ => {
                self.add_on_file(&target, Action::Writes);
                if !redirection.operator.ends_with(">>") {
                    self.add_discarded(&target);
                }
                if streams.output_file.is_none() {
                    let file = self.resolve_path(&target);
                    streams.output_file = file.filter(|file| !file.starts_with("/dev"));
                }
            }
        }
    }

    fn follow_simple_command(&mut self, skeleton: &str, input: &str) -> String {
        let words: Vec<&str> = skeleton.split_whitespace().collect();
        let is_program = |word: &&str| split_assignment(word).is_none();
        let Some(program_index) = words.iter().position(is_program) else {
            self.assign_all(&words);
            return String::new();
        };
        let (assignments, words) = words.split_at(program_index);
        let expanded = self.expand_command(words);
        let expanded: Vec<&str> = expanded.iter().map(String::as_str).collect();

        // Restoring the variables after `IFS= read -r name` would lose the one that it sets.
        if assignments.is_empty() || words[0] == "read" {
            self.assign_all(assignments);
            return self.follow_program(&expanded, input);
        }
        let outer_variables = self.shell.variables.clone();
        self.spend(outer_variables.len() / 8);
        self.assign_all(assignments);
        let output = self.follow_program(&expanded, input);
        self.shell.variables = outer_variables;
        output
    }

    /// Expands a program's name and arguments. To keep reading commands fast, no folder is listed
    /// for the globs of a program that writes nothing.
    fn expand_command(&mut self, words: &[&str]) -> Vec<String> {
        let globs = match words.first() {
            Some(&"noglob") => Globs::Keep,
            Some(program) if programs::is_read_only(program) => Globs::Keep,
            _ => Globs::Expand,
        };
        words
            .iter()
            .flat_map(|word| self.expand_word(word, globs))
            .collect()
    }

    fn assign_all(&mut self, assignments: &[&str]) {
        for assignment in assignments {
            self.assign(assignment);
        }
    }

    /// Follows `name=value` and `name=(a b)`. After `name+=…` or `name[1]=…` the value is unknown.
    pub fn assign(&mut self, assignment: &str) {
        let (target, value) = assignment.split_once('=').unwrap_or((assignment, ""));
        let values = if let Some(rest) = value.strip_prefix('(')
            && let Some(elements) = rest.strip_suffix(')')
        {
            self.expand_words(elements)
        } else {
            vec![self.expand_unsplit(value)]
        };
        match target.split_once(['+', '[']) {
            Some((name, _)) => self.forget_variable(name),
            None => self.set_variable(target, &values),
        }
    }
}
