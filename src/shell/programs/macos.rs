//! Programs that only a Mac has, and the names under which it installs GNU's.

use super::ProgramCall;
use crate::shell::options::{Options, is_one_of};
use crate::shell::paths::last_component;
use crate::shell::reader::Reader;
use crate::shell::{Action, FileSet};

/// The GNU programs that tama knows. Homebrew and MacPorts put a `g` before each name.
const GNU_PROGRAMS: &str = "awk base64 basename cat chmod cksum comm cp cut date dd df dirname du \
    echo egrep env expand expr fgrep find fmt fold grep head install join ln ls make md5sum mkdir \
    mktemp mv nice nl nohup nproc od paste patch printenv printf pwd readlink realpath rm rmdir sed \
    seq sha1sum sha256sum sha512sum shuf sleep sort stat stdbuf tac tail tar tee time timeout touch \
    tr truncate uname uniq unlink wc which xargs yes";

/// `sed` for `gsed`; `None` for `git`.
pub fn without_gnu_prefix(name: &str) -> Option<&str> {
    name.strip_prefix('g')
        .filter(|plain| is_one_of(plain, GNU_PROGRAMS))
}

impl Reader {
    pub(super) fn try_macos_tool(&mut self, call: ProgramCall) -> bool {
        match call.program {
            "ditto" => self.ditto(call.arguments),
            "plutil" => self.plutil(call.arguments),
            "PlistBuddy" => self.plist_buddy(call.arguments),
            _ => return false,
        }
        true
    }

    /// Copies a folder's contents, never the folder itself.
    fn ditto(&mut self, arguments: &[&str]) {
        let options = Options::parse(arguments, "--arch --bom --zlibCompressionLevel");
        let Some((destination, sources)) = options.operands.split_last() else {
            return;
        };
        if options.has("-x") {
            let folder = self
                .resolve_path(destination)
                .map(|folder| FileSet::new(folder, &[]));
            return self.add_on_file_sets(Vec::from_iter(folder), Action::BulkEdits);
        }
        let takes_files = !options.has("-c") && (sources.len() > 1 || self.is_folder(destination));
        for source in sources {
            if takes_files && !self.is_folder(source) {
                self.add_copy(source, &format!("{destination}/{}", last_component(source)));
            } else {
                self.add_copy(source, destination);
            }
        }
    }

    /// Edits or converts its last argument in place, unless `-o` names another file.
    fn plutil(&mut self, arguments: &[&str]) {
        let has = |options: &str| arguments.iter().any(|word| is_one_of(word, options));
        let output = arguments.iter().skip_while(|word| **word != "-o").nth(1);
        let edited = arguments
            .last()
            .filter(|_| has("-convert -insert -replace -remove -create"));
        if let Some(file) = output.or(edited) {
            self.add_writes(&[file]);
        }
    }

    fn plist_buddy(&mut self, arguments: &[&str]) {
        let options = Options::parse(arguments, "-c");
        let only_prints = |command: &&str| command.to_lowercase().starts_with("print");
        if !options.has("-c") || !options.values("-c").iter().all(only_prints) {
            self.add_writes(&options.operands);
        }
    }
}
