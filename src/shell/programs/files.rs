//! Programs that write, edit or remove the files that they are given.

use super::ProgramCall;
use crate::shell::options::Options;
use crate::shell::paths::last_component;
use crate::shell::reader::Reader;
use crate::shell::{Action, is_known};

impl Reader {
    pub(super) fn try_file_tool(&mut self, call: ProgramCall) -> bool {
        let parse = |value_options| Options::parse(call.arguments, value_options);
        match call.program {
            "cp" if self.may_be_bsd(call) => self.bsd_cp(call.arguments),
            "cp" | "mv" | "ln" | "install" => self.copy_or_move(call.program, call.arguments),
            "rm" | "unlink" | "trash" => self.rm(call),
            "mkdir" => self.mkdir(call.arguments),
            "chmod" => self.chmod(call.arguments),
            "sed" => self.sed(call),
            "yq" => self.yq(call.arguments),
            "dd" => self.dd(call.arguments),
            "tee" => self.tee(call),
            "curl" => self.curl(call.arguments),
            "wget" => self.wget(call.arguments),
            "sponge" | "dos2unix" | "unix2dos" => self.add_writes(&parse("").operands),
            "touch" => self.add_writes(&parse("-d --date -r --reference -t").operands),
            "truncate" => self.add_writes(&parse("-s --size -r --reference").operands),
            // The first operand is the input.
            "uniq" | "xxd" => self.add_writes(parse("-f -s -w -l -c -g").operands_after(1)),
            "sort" | "shuf" => {
                let options = parse("-o --output -k -t -S -T -n?");
                self.add_writes(&options.values("-o --output"));
            }
            "tree" | "base64" | "iconv" => {
                let options = parse("-o --output -L -I -P -f -t");
                self.add_writes(&options.values("-o --output"));
            }
            "fd" | "fdfind" => {
                if parse("-e -t -E").has("-x -X --exec --exec-batch") {
                    self.add_unknown_effect();
                }
            }
            "mktemp" => {}
            _ => return false,
        }
        true
    }

    fn may_be_bsd(&self, call: ProgramCall) -> bool {
        self.has_bsd_tools && !call.has_gnu_prefix
    }

    /// Adds a write to each of `words`, except for folders and for `-`, the standard output.
    pub(super) fn add_writes(&mut self, words: &[&str]) {
        for word in words {
            if *word != "-" && !self.is_folder(word) {
                self.add_on_file(word, Action::Writes);
            }
        }
    }

    /// For a program that fails on a folder, but does replace a symlink to one.
    fn add_replacement_unless_folder(&mut self, word: &str) {
        if !self.is_folder(word) || self.is_symlink(word) {
            self.add_on_file(word, Action::Replaces);
        }
    }

    /// `sed -i` and the like put a new file at each name, and the old one at the name plus
    /// `backup_suffix`.
    pub(super) fn add_in_place_edits(&mut self, files: &[&str], backup_suffix: Option<&str>) {
        for file in files {
            self.add_replacement_unless_folder(file);
            if let Some(suffix) = backup_suffix
                && !suffix.is_empty()
                && is_known(file)
            {
                self.add_on_file(&format!("{file}{suffix}"), Action::Replaces);
            }
        }
    }

    fn rm(&mut self, call: ProgramCall) {
        let options = Options::parse(call.arguments, "");
        let is_recursive = options.has("-r -R --recursive") || call.program == "trash";
        for word in options.operands {
            if is_recursive || !self.is_folder(word) {
                self.add_discarded(word);
            }
            if is_recursive {
                self.add_on_file(word, Action::Replaces);
            } else {
                self.add_replacement_unless_folder(word);
            }
        }
    }

    /// Adds no action, since Git tracks no folders. A later `cp`, `mv` or program needs to know of them.
    fn mkdir(&mut self, arguments: &[&str]) {
        for word in Options::parse(arguments, "-m --mode").operands {
            let Some(path) = self.resolve_path(word) else {
                continue;
            };
            self.spend(path.components().count());
            for folder in path.ancestors() {
                self.created_folders.insert(folder.to_owned());
            }
            let missing = path.ancestors().take_while(|folder| !folder.exists());
            if let Some(outermost) = missing.last() {
                self.new_folders.insert(outermost.to_owned());
            }
        }
    }

    fn chmod(&mut self, arguments: &[&str]) {
        // A mode such as `-x` looks like an option, so the real options are told by their letters.
        let is_option = |word: &str| {
            word.starts_with("--") || (word.starts_with('-') && word.contains(['R', 'v', 'f', 'c']))
        };
        let mut operands = arguments.iter().filter(|word| !is_option(word));
        let has_mode = !arguments.iter().any(|word| word.starts_with("--reference"));
        if has_mode {
            operands.next();
        }
        let is_recursive = Options::parse(arguments, "").has("-R --recursive");
        for word in operands {
            if is_recursive || !self.is_folder(word) {
                self.add_on_file(word, Action::Writes);
            }
        }
    }

    fn sed(&mut self, call: ProgramCall) {
        const SCRIPT_OPTIONS: &str = "-e --expression -f --file";
        let mut options = Options::parse(call.arguments, &format!("{SCRIPT_OPTIONS} -l -i? -I"));
        if !options.has("-i -I --in-place") {
            return;
        }
        let next_word = word_after_in_place_option(call.arguments);
        let is_bsd = self.may_be_bsd(call);
        // BSD's `sed` takes the backup suffix as a separate word, as in `-i ''` or `-i .bak`. With a
        // script given by an option, a word such as `.env` may be a file for GNU's `sed`.
        let bsd_suffix = next_word.filter(|word| {
            let is_extension = word.starts_with('.') && !word.contains('/');
            word.is_empty()
                || (is_extension && (!options.has(SCRIPT_OPTIONS) || !self.exists(word)))
        });
        options.operands.retain(|word| Some(*word) != bsd_suffix);
        let files = options.operands_after_script(SCRIPT_OPTIONS);
        if options.has("--follow-symlinks") {
            return self.add_writes(files);
        }
        self.add_in_place_edits(files, options.value("-i -I --in-place").or(bsd_suffix));
        // It takes an option for a suffix too: `sed -i -e s/a/b/ f` leaves a file `f-e`.
        if let Some(option) = next_word.filter(|word| is_bsd && word.starts_with('-')) {
            for file in files.iter().filter(|file| is_known(file)) {
                self.add_on_file(&format!("{file}{option}"), Action::MayWrite);
            }
        }
    }

    fn yq(&mut self, arguments: &[&str]) {
        let options = Options::parse(arguments, "-o -p -I");
        if !options.has("-i --inplace --in-place") {
            return;
        }
        // The files follow the expression, which may follow a subcommand.
        let files = match options.first_operand() {
            Some("e" | "eval") => options.operands_after(2),
            _ => options.operands_after(1),
        };
        self.add_writes(files);
    }

    fn dd(&mut self, arguments: &[&str]) {
        for argument in arguments {
            if let Some(file) = argument.strip_prefix("of=") {
                self.add_on_file(file, Action::Writes);
            }
        }
    }

    fn tee(&mut self, call: ProgramCall) {
        let files = Options::parse(call.arguments, "").operands;
        self.add_writes(&files);
        if let [file] = files[..]
            && self.spend_on(call.input)
            && let Some(path) = self.resolve_path(file)
        {
            self.written_files.insert(path, call.input.to_owned());
        }
    }

    fn curl(&mut self, arguments: &[&str]) {
        let outputs = "-o --output -D --dump-header -c --cookie-jar";
        let value_options =
            format!("{outputs} -H -d -X -u -A -w -F -e -m -b -T -x --data --header");
        let options = Options::parse(arguments, &value_options);
        self.add_writes(&options.values(outputs));
        if options.has("-O --remote-name") {
            self.add_downloads(&options.operands);
        }
    }

    fn wget(&mut self, arguments: &[&str]) {
        let outputs = "-O --output-document";
        let options = Options::parse(arguments, &format!("{outputs} -o -P -T -t -U"));
        if options.has(outputs) {
            self.add_writes(&options.values(outputs));
        } else {
            self.add_downloads(&options.operands);
        }
    }

    /// A download is usually, but not always, saved under the last component of its URL.
    fn add_downloads(&mut self, urls: &[&str]) {
        let names: Vec<&str> = urls.iter().copied().map(last_component).collect();
        self.add_own_program(&names);
    }
}

/// The word after `-i`, or after options such as `-Ei` that end in it.
fn word_after_in_place_option<'a>(arguments: &[&'a str]) -> Option<&'a str> {
    let is_in_place = |word: &str| {
        let letters = word
            .strip_prefix('-')
            .and_then(|word| word.strip_suffix('i'));
        letters.is_some_and(|letters| letters.chars().all(|c| "Eanru".contains(c)))
    };
    let position = arguments.iter().position(|word| is_in_place(word))?;
    arguments.get(position + 1).copied()
}
