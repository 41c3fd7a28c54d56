//! What definitions, comments and imports look like in the languages that tama knows.

use super::{is_word_character, mentions, words};
use crate::model::RepoPath;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Rust,
    /// TypeScript too.
    JavaScript,
    Python,
    Go,
}

const LANGUAGES: [Language; 4] = [
    Language::Rust,
    Language::JavaScript,
    Language::Python,
    Language::Go,
];

/// The words that may come before a definition's keyword.
const MODIFIERS: &str = "pub crate super export default declare abstract async unsafe extern C";
const KEYWORDS: &str = "fn struct enum trait union type const static mod macro_rules function class \
                        interface namespace let var mut def func";

/// A line that defines `name`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Definition<'a> {
    pub name: &'a str,
    /// It starts with `pub` or `export`.
    pub is_exported: bool,
    /// For a method, or anything else inside a block, the line that opens the outermost block.
    pub inside: Option<&'a str>,
}

impl Language {
    pub fn of(path: &RepoPath) -> Option<Self> {
        let extension = path.as_path().extension()?;
        LANGUAGES
            .into_iter()
            .find(|language| language.extensions().contains(&extension))
    }

    /// The language whose packages the file lists.
    pub fn of_manifest(path: &RepoPath) -> Option<Self> {
        match path.as_path().file_name()? {
            "Cargo.toml" => Some(Self::Rust),
            "package.json" => Some(Self::JavaScript),
            "pyproject.toml" => Some(Self::Python),
            "go.mod" => Some(Self::Go),
            _ => None,
        }
    }

    pub fn is_source_or_manifest(path: &RepoPath) -> bool {
        Self::of(path).or(Self::of_manifest(path)).is_some()
    }

    pub(super) fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Rust => &["rs"],
            Self::JavaScript => &[
                "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte",
            ],
            Self::Python => &["py"],
            Self::Go => &["go"],
        }
    }

    pub(super) fn definitions(self, text: &str) -> Vec<Definition<'_>> {
        let mut definitions = Vec::new();
        let mut outermost = "";
        for line in text.lines().filter(|line| !self.is_comment(line)) {
            let is_indented = line.starts_with([' ', '\t']);
            if !is_indented && line.starts_with(is_word_character) && line != "where" {
                outermost = line;
            }
            let mut inside = is_indented.then_some(outermost);
            let mut code = line.trim_start();
            // Go names a method's type in front of it: `func (w *Words) Count()`.
            if let Some(method) = line.strip_prefix("func (")
                && let Some((receiver, rest)) = method.split_once(") ")
            {
                (inside, code) = (Some(receiver), rest);
                definitions.extend(words(code).next().map(|name| Definition {
                    name,
                    is_exported: true,
                    inside,
                }));
            } else if let Some(name) = self.name_defined_by(code) {
                definitions.push(Definition {
                    name,
                    is_exported: code.starts_with("pub") || code.starts_with("export "),
                    inside,
                });
            }
        }
        definitions
    }

    fn name_defined_by(self, code: &str) -> Option<&str> {
        let is_listed = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
        let head = code.split(['=', '{', ':', '.', ',']).next()?;
        let mut rest = words(head)
            .skip_while(|word| is_listed(MODIFIERS, word))
            .peekable();
        let first = rest
            .next()
            .filter(|_| code.starts_with(is_word_character))?;
        if is_listed(KEYWORDS, first) {
            return rest.find(|word| !is_listed(KEYWORDS, word) && !is_listed(MODIFIERS, word));
        }
        let operator = code[head.len()..].trim_start_matches(':');
        let is_assignment = head.trim_end() == first && operator.starts_with("= ");
        (is_assignment && matches!(self, Self::Python | Self::Go)).then_some(first)
    }

    fn is_comment(self, line: &str) -> bool {
        let line = line.trim_start();
        match self {
            Self::Python => line.starts_with('#'),
            _ => line.starts_with("//") || line.starts_with("/*") || line.starts_with("* "),
        }
    }

    /// The words of `line`, less those in its strings and its comment.
    pub(super) fn words_in_code(self, line: &str) -> Vec<&str> {
        if self.is_comment(line) {
            return Vec::new();
        }
        let (quotes, comment): (&[char], _) = match self {
            // A lone `'` starts a lifetime.
            Self::Rust | Self::Go => (&['"'], " //"),
            Self::JavaScript => (&['"', '\''], " //"),
            Self::Python => (&['"', '\''], " #"),
        };
        let code = line.split(comment).next().unwrap_or(line);
        code.split(quotes).step_by(2).flat_map(words).collect()
    }

    /// How code spells the name of a package.
    pub(super) fn import_name(self, package: &str) -> String {
        match self {
            Self::Rust | Self::Python => package.replace('-', "_"),
            Self::JavaScript | Self::Go => package.to_owned(),
        }
    }

    /// Whether `line` uses the package that code calls `name`.
    pub(super) fn imports(self, line: &str, name: &str) -> bool {
        if self.is_comment(line) || !mentions(line, name) {
            return false;
        }
        match self {
            Self::Rust => line.contains(&format!("{name}::")),
            Self::Python => {
                matches!(words(line).next(), Some("import" | "from"))
                    && words(line).nth(1) == Some(name)
            }
            Self::JavaScript | Self::Go => {
                let is_import = self == Self::Go
                    || words(line).any(|word| matches!(word, "import" | "from" | "require"));
                let mut strings = line.split(['"', '\'']).skip(1).step_by(2);
                is_import
                    && strings
                        .any(|string| string == name || string.starts_with(&format!("{name}/")))
            }
        }
    }
}

impl Definition<'_> {
    /// Whether the file `user`, which holds `text`, may mean this definition of the file `home` by its name.
    pub fn is_visible(&self, home: &RepoPath, user: &RepoPath, text: &str) -> bool {
        let language = Language::of(home);
        if let Some(block) = self.inside {
            // Any type can have a method `len`, so the user must also name the type.
            let is_member = self.is_exported || language == Some(Language::Python);
            return is_member
                && words(block).any(|word| {
                    word.len() > 1 && word.starts_with(char::is_uppercase) && mentions(text, word)
                });
        }
        let stem = home.as_path().file_stem().unwrap_or_default();
        self.is_exported
            || home == user
            || match language {
                // A module's private items are visible in the modules below it.
                Some(Language::Rust) => matches!(stem, "lib" | "main" | "mod"),
                Some(Language::Python) => mentions(text, stem) || stem.starts_with("__"),
                Some(Language::Go) => {
                    home.as_path().parent() == user.as_path().parent()
                        || self.name.starts_with(char::is_uppercase)
                }
                _ => false,
            }
    }
}
