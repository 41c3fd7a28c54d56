//! `find` and `xargs`, which run a command on each of many files.

use super::ProgramCall;
use crate::shell::options::Options;
use crate::shell::reader::Reader;
use crate::shell::{Action, UNKNOWN};

/// The arguments of `find`. Of its tests only `-name` and `-iname` are read, so this may select
/// more files than `find` would.
#[derive(Default)]
struct FindArguments<'a> {
    roots: &'a [&'a str],
    name_patterns: Vec<&'a str>,
    /// The commands of `-exec`, `-delete` and the like, with `{}` for the file.
    commands: Vec<&'a [&'a str]>,
    /// The files of `-fprint` and the like.
    output_files: Vec<&'a str>,
}

impl<'a> FindArguments<'a> {
    fn parse(arguments: &'a [&'a str]) -> Self {
        // Most of these letters are BSD's, whose `-f` comes before a root.
        let is_option = |word: &str| {
            let letters = word.strip_prefix('-');
            letters.is_some_and(|letters| letters.chars().all(|c| "HLPEXdsxf".contains(c)))
        };
        let (_options, rest) = split_before(arguments, |word| !is_option(word));
        let (roots, mut expression) = split_before(rest, |word| word.starts_with(['-', '(', '!']));
        let mut parsed = Self {
            roots,
            ..Self::default()
        };
        while !expression.is_empty() {
            expression = parsed.take_term(expression);
        }
        parsed
    }

    /// Reads the test or action at the start of `expression`, and returns what follows it.
    fn take_term(&mut self, expression: &'a [&'a str]) -> &'a [&'a str] {
        match expression {
            // These names are the ones left out.
            ["!" | "-not", "-name" | "-iname", _, rest @ ..]
            | ["-name" | "-iname", _, "-prune", rest @ ..] => rest,
            ["-name" | "-iname", pattern, rest @ ..] => {
                self.name_patterns.push(pattern);
                rest
            }
            ["-delete", rest @ ..] => {
                self.commands.push(&["rm", "{}"]);
                rest
            }
            ["-exec" | "-execdir" | "-ok", rest @ ..] => {
                let (command, rest) = split_before(rest, |word| word == ";" || word == "+");
                self.commands.push(command);
                rest
            }
            [
                "-fprint" | "-fprint0" | "-fprintf" | "-fls",
                file,
                rest @ ..,
            ] => {
                self.output_files.push(file);
                rest
            }
            [_, rest @ ..] => rest,
            [] => &[],
        }
    }
}

/// Splits `words` before the first for which `is_end` holds, or else at their end.
fn split_before<'a>(
    words: &'a [&'a str],
    is_end: impl Fn(&str) -> bool,
) -> (&'a [&'a str], &'a [&'a str]) {
    let end = words.iter().position(|word| is_end(word));
    words.split_at(end.unwrap_or(words.len()))
}

impl Reader {
    pub(super) fn follow_find(&mut self, arguments: &[&str]) -> String {
        let find = FindArguments::parse(arguments);
        for file in find.output_files {
            self.add_on_file(file, Action::Writes);
        }
        let found = self.file_list_word(find.roots, &find.name_patterns);
        for command in find.commands {
            self.follow_template(command, "{}", &found);
        }
        found
    }

    pub(super) fn follow_xargs(&mut self, call: ProgramCall) -> String {
        let value_options = "-I -i? -J -R -S -n -P -L -d -s -a -E --max-args --max-procs";
        let options = Options::parse_leading(call.arguments, value_options);
        let items = self.xargs_items(&options, call.input);
        if let Some(marker) = xargs_marker(&options) {
            for item in items {
                self.follow_template(&options.operands, marker, item);
            }
            return UNKNOWN.to_owned();
        }
        // The default command is `echo`.
        if options.operands.is_empty() {
            return call.input.to_owned();
        }
        // BSD's `-J %` puts all the items in place of the first `%` that is a whole word.
        let marker = options.value("-J");
        let mut words = options.operands;
        let place = match words.iter().position(|word| Some(*word) == marker) {
            Some(index) => index..index + 1,
            None => words.len()..words.len(),
        };
        words.splice(place, items);
        self.in_subshell(|reader| reader.follow_program(&words, UNKNOWN))
    }

    fn xargs_items<'a>(&mut self, options: &Options, input: &'a str) -> Vec<&'a str> {
        // The items come from a file, or have another delimiter.
        if options.has("-a -d") {
            return vec![UNKNOWN];
        }
        let items = input.split_whitespace();
        items.take_while(|_| self.spend(1)).collect()
    }

    /// Follows `command` with each `marker` in it replaced by `item`.
    fn follow_template(&mut self, command: &[&str], marker: &str, item: &str) {
        let filled_length = |word: &&str| word.len() + word.matches(marker).count() * item.len();
        if !self.spend(command.iter().map(filled_length).sum::<usize>() / 64) {
            return;
        }
        let words: Vec<String> = command
            .iter()
            .map(|word| word.replace(marker, item))
            .collect();
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        self.in_subshell(|reader| reader.follow_program(&words, UNKNOWN));
    }
}

/// The text that `xargs` replaces by each item, if it does not append the items.
fn xargs_marker<'a>(options: &Options<'a>) -> Option<&'a str> {
    match options.value("-I -i --replace") {
        None if options.has("-i --replace") => Some("{}"),
        marker => marker,
    }
}
