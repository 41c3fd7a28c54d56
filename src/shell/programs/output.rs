//! What a program prints, for the few whose output commonly decides what another one writes.

use camino::Utf8Path;

use super::ProgramCall;
use crate::shell::is_known;
use crate::shell::options::Options;
use crate::shell::paths::last_component;
use crate::shell::reader::{Reader, SymbolicText};

const GREP_VALUE_OPTIONS: &str =
    "-e --regexp -f -g --glob --include --exclude --exclude-dir -t --type -T -m -A -B -C";

impl Reader {
    /// `None` if the output is unknown.
    pub(super) fn output_of(&mut self, call: ProgramCall) -> Option<String> {
        let output = match (call.program, call.arguments) {
            ("echo" | "print", words) => {
                Options::parse_leading(words, "").operands.join(" ") + "\n"
            }
            ("printf", ["%s\\n" | "%s", words @ ..]) => words.join("\n"),
            ("cat", [] | ["-"]) | ("tee", _) => call.input.to_owned(),
            ("cat", [file]) => self.contents_of(file),
            ("pwd", _) => self.shell.cwd.as_ref()?.to_string(),
            ("dirname", [path]) if is_known(path) => match path.rsplit_once('/') {
                Some((parent, _)) => parent.to_owned(),
                None => ".".to_owned(),
            },
            ("basename", [path]) if is_known(path) => Utf8Path::new(path).file_name()?.to_owned(),
            ("git", ["rev-parse", "--show-toplevel"]) => {
                self.nearest_folder_with(".git")?.into_string()
            }
            ("git", ["ls-files", arguments @ ..]) | ("ls", arguments) => {
                self.file_list_word(&Options::parse(arguments, "").operands, &[])
            }
            ("git", ["diff", arguments @ ..]) if arguments.contains(&"--name-only") => {
                let options = Options::parse(arguments, "");
                self.file_list_word(options.operands_after_separator(), &[])
            }
            ("git", ["grep", arguments @ ..]) | ("grep" | "egrep" | "rg", arguments) => {
                self.grep_output(arguments, call.input)?
            }
            ("sort" | "uniq" | "head" | "tail", _) => self.filter_output(call.input)?,
            _ => return None,
        };
        Some(output)
    }

    fn grep_output(&mut self, arguments: &[&str], input: &str) -> Option<String> {
        let options = Options::parse(arguments, GREP_VALUE_OPTIONS);
        if !options.has("-l -L --files-with-matches --files") {
            return self.filter_output(input);
        }
        let globs = options.values("-g --glob --include");
        let patterns: Vec<&str> = globs
            .into_iter()
            .filter(|glob| !glob.starts_with('!'))
            .map(last_component)
            .collect();
        let paths = options.operands_after_script("-e --regexp -f --files");
        Some(self.file_list_word(paths, &patterns))
    }

    /// Some of the lines of a list of files still name only those files.
    fn filter_output(&self, input: &str) -> Option<String> {
        self.file_list(input).is_some().then(|| input.to_owned())
    }

    /// A word that stands for the names of the files at `paths` that match `patterns`.
    pub(super) fn file_list_word(&mut self, paths: &[&str], patterns: &[&str]) -> String {
        let files = self.file_sets(paths, patterns);
        self.symbolic_word(SymbolicText::FileList(files))
    }
}
