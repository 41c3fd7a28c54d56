//! What other files of a crate tell rustfmt to leave alone, which it cannot see in a file by itself.
//!
//! The attributes are found in the text, without parsing Rust. A false find spares a file a charge,
//! and only if it names that very file.

use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};

use crate::error::Result;
use crate::git::{Mode, TreeFiles, within_tree};

/// The code of `source` in pieces that each hold one item's attributes and head.
fn heads(source: &[u8]) -> Vec<String> {
    if memchr::memmem::find(source, b"rustfmt").is_none() {
        return Vec::new();
    }
    let text = String::from_utf8_lossy(source);
    let code: Vec<&str> = text.lines().filter_map(|line| line.split("//").next()).collect();
    code.join(" ").split([';', '{', '}']).filter(|head| head.contains("rustfmt")).map(str::to_owned).collect()
}

/// The `#![rustfmt::skip::macros(…)]` and `attributes(…)` of a crate's root, which hold in all its
/// modules; a name to a line, so that rustfmt has nothing to change in them.
pub fn crate_attributes(root: &[u8]) -> String {
    let mut lines = String::new();
    for head in heads(root) {
        for attribute in head.split("#![rustfmt::skip::").skip(1) {
            let Some((kind, names)) = attribute.split(')').next().and_then(|list| list.split_once('(')) else {
                continue;
            };
            let names = names.split(',').map(str::trim).filter(|name| !name.is_empty());
            lines.extend(names.map(|name| format!("#![rustfmt::skip::{kind}({name})]\n")));
        }
    }
    lines
}

/// Finds the files that lie in a `#[rustfmt::skip] mod`.
pub struct SkippedModules<'a> {
    files: &'a TreeFiles<'a>,
    by_folder: HashMap<Utf8PathBuf, Vec<Utf8PathBuf>>,
}

impl<'a> SkippedModules<'a> {
    pub fn new(files: &'a TreeFiles<'a>) -> Self {
        Self { files, by_folder: HashMap::new() }
    }

    pub fn cover(&mut self, file: &Utf8Path, package: &Utf8Path) -> Result<bool> {
        for folder in file.ancestors().skip(1).take_while(|folder| folder.starts_with(package)) {
            if !self.by_folder.contains_key(folder) {
                self.by_folder.insert(folder.to_owned(), self.declared_in(folder)?);
            }
            if self.by_folder[folder].iter().any(|skipped| file.starts_with(skipped)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The files and folders that the Rust files of `folder` skip.
    fn declared_in(&self, folder: &Utf8Path) -> Result<Vec<Utf8PathBuf>> {
        let mut skipped = Vec::new();
        for (path, entry) in self.files.files_in(folder)? {
            if path.as_path().extension() == Some("rs") && matches!(entry.mode, Mode::File | Mode::Executable) {
                let heads = heads(&self.files.checkout.blob(entry.blob)?);
                skipped.extend(heads.iter().flat_map(|head| skipped_by(path.as_path(), head)));
            }
        }
        Ok(skipped)
    }
}

fn skipped_by(file: &Utf8Path, head: &str) -> Vec<Utf8PathBuf> {
    let tight: String = head.split_whitespace().collect();
    let skips = |attribute: &str| {
        let attribute = attribute.split(']').next().unwrap_or_default().trim_end_matches(')');
        attribute.ends_with("rustfmt::skip") || attribute.ends_with("rustfmt_skip")
    };
    let (folder, own_folder) = (file.with_file_name(""), file.with_extension(""));
    // rustfmt does not descend from a module that skips itself, though it does from such a root.
    if tight.split("#![").skip(1).any(skips) {
        return vec![if file.ends_with("mod.rs") { folder } else { own_folder }];
    }
    let mut words = head.rsplit(|it: char| it.is_whitespace() || it == ']' || it == ')').filter(|it| !it.is_empty());
    let (Some(name), Some("mod")) = (words.next(), words.next()) else { return Vec::new() };
    if !tight.split("#[").skip(1).any(skips) {
        return Vec::new();
    }
    let name = name.trim_start_matches("r#");
    let files = match tight.split_once("path=\"").and_then(|(_, rest)| rest.split_once('"')) {
        Some((path, _)) if path.ends_with("/mod.rs") => vec![folder.join(path).with_file_name("")],
        Some((path, _)) => vec![folder.join(path)],
        // Whether the file is a crate's root decides between the two folders.
        None => [folder, own_folder].iter().flat_map(|it| [it.join(name), it.join(format!("{name}.rs"))]).collect(),
    };
    files.iter().filter_map(|path| within_tree(path)).collect()
}
