//! `make` and `just`, whose recipes say what they write.
//!
//! This reads the plain core of both languages: variables, rules and prerequisites. Whatever it
//! misses, such as an `include` or a function, leaves a change unconfirmed and no worse.

use std::collections::{HashMap, HashSet};

use super::ProgramCall;
use crate::shell::options::Options;
use crate::shell::reader::Reader;
use crate::shell::{MAX_SKELETON_LENGTH, UNKNOWN};

/// Stands in a recipe for what only Make can work out. To the shell reader it is an unset variable.
const UNKNOWN_VALUE: &str = "${unknown_value}";
/// One line may expand this many variables, which ends a definition that refers to itself.
const MAX_EXPANSIONS: usize = 100;

#[derive(Clone, Copy, PartialEq)]
enum Language {
    Make,
    Just,
}

#[derive(Default)]
struct Rule {
    targets: Vec<String>,
    prerequisites: Vec<String>,
    commands: Vec<String>,
}

struct RecipeFile {
    language: Language,
    variables: HashMap<String, String>,
    rules: Vec<Rule>,
}

impl Reader {
    pub(super) fn try_make_or_just(&mut self, call: ProgramCall) -> bool {
        let (language, default_files) = match call.program {
            "make" => (Language::Make, ["GNUmakefile", "makefile", "Makefile"]),
            "just" => (Language::Just, ["justfile", "Justfile", ".justfile"]),
            _ => return false,
        };
        let options = Options::parse(call.arguments, "-C --directory -f --file --justfile -j?");
        self.in_recipe(|reader| {
            if let Some(folder) = options.value("-C --directory") {
                reader.change_directory(folder);
            }
            let default_file = default_files.into_iter().find(|name| reader.exists(name));
            if let Some(name) = options.value("-f --file --justfile").or(default_file)
                && let Some(text) = reader.read_script_file(name)
            {
                let (settings, goals): (Vec<&str>, _) =
                    options.operands.iter().partition(|word| word.contains('='));
                reader.follow_goals(&RecipeFile::parse(language, &text, &settings), &goals);
            }
        });
        true
    }

    fn follow_goals(&mut self, file: &RecipeFile, goals: &[&str]) {
        // The 4 of `-j 4` is no goal.
        let mut wanted: Vec<String> = goals
            .iter()
            .filter(|goal| goal.parse::<u32>().is_err())
            .map(ToString::to_string)
            .collect();
        if wanted.is_empty() {
            wanted.extend(file.default_goal());
        }
        let mut seen = HashSet::new();
        while let Some(target) = wanted.pop() {
            if !seen.insert(target.clone()) || !self.spend(1 + file.rules.len() / 8) {
                continue;
            }
            for (rule, prerequisites) in file.rules_for(&target) {
                if !rule.commands.is_empty() && file.language == Language::Make {
                    self.add_possible_write(&target);
                }
                for command in &rule.commands {
                    let command = file.shell_text(command, &target, &prerequisites);
                    self.follow_child_shell(&command, &[], UNKNOWN);
                }
                wanted.extend(prerequisites);
            }
        }
    }
}

impl RecipeFile {
    /// `settings` are the command line's `NAME=value` words, which override the file's.
    fn parse(language: Language, text: &str, settings: &[&str]) -> Self {
        let mut file = Self {
            language,
            variables: HashMap::from([("MAKE".to_owned(), "make".to_owned())]),
            rules: Vec::new(),
        };
        for line in text.replace("\\\n", " ").lines() {
            let is_command =
                line.starts_with('\t') || (language == Language::Just && line.starts_with(' '));
            if is_command {
                if let Some(rule) = file.rules.last_mut() {
                    rule.commands.push(
                        line.trim_start_matches(['\t', ' ', '@', '-', '+'])
                            .to_owned(),
                    );
                }
            } else {
                file.add_definition(line.split('#').next().unwrap_or_default());
                for setting in settings {
                    file.add_definition(setting);
                }
            }
        }
        file
    }

    /// Adds `NAME = value` or `targets: prerequisites`.
    fn add_definition(&mut self, line: &str) {
        if let Some((name, value)) = line.split_once('=')
            && let name = name.trim_end_matches([':', '?', '+', ' '])
            && !line[name.len()..].starts_with("+=")
            && !name.contains(':')
            && (self.language == Language::Make || line.contains(":="))
        {
            let name = name.trim_start_matches("export ").trim();
            let value = match self.language {
                Language::Make => value.trim(),
                Language::Just => value.trim().trim_matches(['"', '\'']),
            };
            self.variables.insert(name.to_owned(), value.to_owned());
        } else if let Some((targets, prerequisites)) = self.expand(line).split_once(':') {
            let words = |text: &str| Vec::from_iter(text.split_whitespace().map(str::to_owned));
            let mut targets = words(targets.trim_matches(['@', '&']));
            if self.language == Language::Just {
                // The other words are the recipe's parameters.
                targets.truncate(1);
            }
            self.rules.push(Rule {
                targets,
                prerequisites: words(prerequisites),
                commands: Vec::new(),
            });
        }
    }

    fn default_goal(&self) -> Option<String> {
        let mut targets = self.rules.iter().flat_map(|rule| &rule.targets);
        let first = targets.find(|target| !target.starts_with('.') && !target.contains('%'));
        self.variables.get(".DEFAULT_GOAL").or(first).cloned()
    }

    /// The rules that make `target`, each with its prerequisites. For `a.pb.go`, the rule
    /// `%.pb.go: %.proto` has the prerequisite `a.proto`.
    fn rules_for(&self, target: &str) -> Vec<(&Rule, Vec<String>)> {
        let mut found = Vec::new();
        for rule in &self.rules {
            if let Some(stem) = rule
                .targets
                .iter()
                .find_map(|pattern| stem_of(target, pattern))
            {
                found.push((
                    rule,
                    rule.prerequisites
                        .iter()
                        .map(|name| name.replace('%', stem))
                        .collect(),
                ));
            }
        }
        found
    }

    /// `command` as the shell gets it.
    fn shell_text(&self, command: &str, target: &str, prerequisites: &[String]) -> String {
        let command = self.expand(command);
        if self.language == Language::Just {
            return command;
        }
        command
            .replace("$@", target)
            .replace("$<", prerequisites.first().map_or("", String::as_str))
            .replace("$^", &prerequisites.join(" "))
            .replace("$$", "$")
    }

    /// Replaces each reference to a variable, innermost first.
    fn expand(&self, text: &str) -> String {
        const UNKNOWN_MARK: &str = "\u{1}";
        let brackets: &[(&str, &str)] = match self.language {
            Language::Make => &[("$(", ")"), ("${", "}")],
            Language::Just => &[("{{", "}}")],
        };
        let mut text = text.to_owned();
        for _ in 0..MAX_EXPANSIONS {
            let last_reference = brackets
                .iter()
                .filter_map(|(open, close)| {
                    let start = text.rfind(open)?;
                    let (name, _) = text[start + open.len()..].split_once(close)?;
                    Some((start, open.len() + name.len() + close.len(), name.trim()))
                })
                .max();
            let Some((start, length, name)) = last_reference else {
                return text.replace(UNKNOWN_MARK, UNKNOWN_VALUE);
            };
            let value = self
                .variables
                .get(name)
                .map_or(UNKNOWN_MARK, String::as_str);
            text.replace_range(start..start + length, value);
            if text.len() > MAX_SKELETON_LENGTH {
                break;
            }
        }
        UNKNOWN_VALUE.to_owned()
    }
}

/// What the `%` of `pattern` stands for in `target`; empty if `pattern` is the target itself. A lone
/// `%` matches the sources too, and so is passed over.
fn stem_of<'t>(target: &'t str, pattern: &str) -> Option<&'t str> {
    match pattern.split_once('%') {
        None => (pattern == target).then_some(""),
        Some(("", "")) => None,
        Some((prefix, suffix)) => target.strip_prefix(prefix)?.strip_suffix(suffix),
    }
}
