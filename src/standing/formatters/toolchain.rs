//! Finds the rustfmt that `cargo fmt` would run for a package of the tree.
//!
//! rustup's proxy picks a toolchain by its working directory, which here is a temporary folder, and
//! it takes almost as long as rustfmt itself. So tama applies rustup's rules and runs the toolchain's
//! rustfmt directly. It uses the proxy only when it cannot tell which folder a toolchain is in.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};

use super::cargo::{Toml, parse_toml, string_at};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::TreeFiles;
use crate::standing::missing_rustfmt;
use crate::text::without_bom;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rustfmt {
    program: Utf8PathBuf,
    toolchain: Option<String>,
}

impl Rustfmt {
    pub fn for_package(env: &Env, files: &TreeFiles, package: &Utf8Path) -> Result<Self> {
        let mut program = find_rustfmt(env)?;
        let rustup_home = tool_home(env, "RUSTUP_HOME", ".rustup");
        let settings = rustup_home.as_deref().and_then(read_rustup_settings);
        let toolchain = choose_toolchain(env, files, package, settings.as_ref())?;
        if let (Some(rustup_home), Some(toolchain)) = (&rustup_home, &toolchain)
            && is_rustup_proxy(&program)
            && let Some(direct) = rustfmt_of_toolchain(rustup_home, toolchain)
        {
            program = direct;
        }
        Ok(Self { program, toolchain })
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.env("RUSTUP_AUTO_INSTALL", "0");
        if let Some(toolchain) = &self.toolchain {
            command.env("RUSTUP_TOOLCHAIN", toolchain);
        }
        command
    }
}

/// Looks where Cargo does: at `$RUSTFMT`, on `PATH`, and in `~/.cargo/bin`.
fn find_rustfmt(env: &Env) -> Result<Utf8PathBuf> {
    let name = env.var("RUSTFMT").unwrap_or("rustfmt");
    if name.contains('/') {
        return env.absolute(name);
    }
    if let Some(program) = env.programs(name).next() {
        return Ok(program);
    }
    if let Some(cargo_home) = tool_home(env, "CARGO_HOME", ".cargo") {
        let program = cargo_home.join("bin").join(name);
        if program.is_file() {
            return Ok(program);
        }
    }
    if name == "rustfmt" {
        return Err(Error::failed(missing_rustfmt::MESSAGE));
    }
    Err(Error::failed(format!(
        "cannot run the formatter {name}: it is not on PATH"
    )))
}

/// The folder that `variable` names, or else `default` in the home folder.
fn tool_home(env: &Env, variable: &str, default: &str) -> Option<Utf8PathBuf> {
    match env.var(variable) {
        Some(folder) => Some(folder.into()),
        None => Some(env.home()?.join(default)),
    }
}

fn read_rustup_settings(rustup_home: &Utf8Path) -> Option<Toml> {
    let path = rustup_home.join("settings.toml");
    let bytes = fs::read(&path).ok()?;
    parse_toml(&path, &bytes).ok()
}

/// rustup's order: the environment, then the nearest override, then the default toolchain.
fn choose_toolchain(
    env: &Env,
    files: &TreeFiles,
    package: &Utf8Path,
    settings: Option<&Toml>,
) -> Result<Option<String>> {
    if let Some(name) = env.var("RUSTUP_TOOLCHAIN") {
        return Ok(Some(name.to_owned()));
    }
    if let Some(name) = nearest_override(files, package, settings)? {
        return Ok(Some(name));
    }
    let default = settings.and_then(|settings| string_at(settings, &["default_toolchain"]));
    Ok(default.map(str::to_owned))
}

/// The nearest `rustup override` or toolchain file, searching up from the package's folder: first
/// through the tree, then through the folders on disk above the checkout.
fn nearest_override(
    files: &TreeFiles,
    package: &Utf8Path,
    settings: Option<&Toml>,
) -> Result<Option<String>> {
    let root = &files.checkout.root;
    for folder in package.ancestors().chain(root.ancestors().skip(1)) {
        let absolute: Utf8PathBuf = root.join(folder).components().collect();
        if let Some(settings) = settings
            && let Some(name) = string_at(settings, &["overrides", absolute.as_str()])
        {
            return Ok(Some(name.to_owned()));
        }
        for name in ["rust-toolchain", "rust-toolchain.toml"] {
            let path = folder.join(name);
            let contents = if path.is_absolute() {
                fs::read(&path).ok()
            } else {
                files.read(&path)?
            };
            if let Some(contents) = contents {
                return parse_toolchain_file(&path, &contents, &absolute);
            }
        }
    }
    Ok(None)
}

/// The toolchain that the file at `path` names. A toolchain's own `path` is relative to `folder`.
fn parse_toolchain_file(
    path: &Utf8Path,
    contents: &[u8],
    folder: &Utf8Path,
) -> Result<Option<String>> {
    // In the older format, `rust-toolchain` holds nothing but the name.
    let text = String::from_utf8_lossy(without_bom(contents).trim_ascii());
    if path.extension().is_none() && !text.is_empty() && !text.contains(['\n', '=']) {
        return Ok(Some(text.into_owned()));
    }
    let toml = parse_toml(path, contents)?;
    if let Some(channel) = string_at(&toml, &["toolchain", "channel"]) {
        return Ok(Some(channel.to_owned()));
    }
    let custom = string_at(&toml, &["toolchain", "path"]);
    Ok(custom.map(|custom| folder.join(custom).into_string()))
}

/// rustup installs its proxies as hard or symbolic links to itself.
fn is_rustup_proxy(program: &Utf8Path) -> bool {
    if !program.ends_with("rustfmt") {
        return false;
    }
    match (
        program.metadata(),
        program.with_file_name("rustup").metadata(),
    ) {
        (Ok(proxy), Ok(rustup)) => proxy.dev() == rustup.dev() && proxy.ino() == rustup.ino(),
        _ => false,
    }
}

/// The toolchain's own rustfmt, if exactly one installed toolchain matches `name`. For example,
/// `stable` matches `stable-x86_64-unknown-linux-gnu`.
fn rustfmt_of_toolchain(rustup_home: &Utf8Path, name: &str) -> Option<Utf8PathBuf> {
    let prefix = format!("{name}-{}-", std::env::consts::ARCH);
    let installed = rustup_home.join("toolchains").read_dir_utf8().ok()?;
    let matching: Vec<_> = installed
        .flatten()
        .filter(|folder| folder.file_name() == name || folder.file_name().starts_with(&prefix))
        .collect();
    let [toolchain] = matching.as_slice() else {
        return None;
    };
    let program = toolchain.path().join("bin/rustfmt");
    program.is_file().then_some(program)
}
