//! Finds the checkout that contains a path, and opens its repository only when that is needed.

use std::cell::OnceCell;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use camino::{Utf8Path, Utf8PathBuf};
use gix::discover::path::{from_gitdir_file, from_plain_file};

use super::names::NameCache;
use super::{Git, resolve_links};
use crate::env::Env;
use crate::env::utf8;
use crate::error::{Absent, Context, Error, Result};
use crate::model::{RepoPath, WorktreeId};
use crate::store::writing;
use crate::text::{printable, shell_word};

/// One worktree of a repository. All of its paths are absolute and free of symlinks.
#[derive(Debug, Clone)]
pub struct Checkout {
    pub root: Utf8PathBuf,
    pub git_dir: Utf8PathBuf,
    pub common_dir: Utf8PathBuf,
    pub worktree: WorktreeId,
    /// Replaces the repository's object directory for writing. See [`Self::with_objects_in`].
    object_dir: Option<Utf8PathBuf>,
    /// Opened on first use: it reads Git's configuration, which most hook calls never need.
    repository: OnceCell<gix::Repository>,
    pub(super) names: NameCache,
}

impl Checkout {
    /// The innermost checkout that contains the absolute `path`, if any.
    pub fn containing(path: &Utf8Path) -> Result<Option<Self>> {
        Self::containing_resolved(&resolve_links(path)?)
    }

    /// Like [`Self::containing`], for a path whose folders are already free of symlinks.
    pub fn containing_resolved(path: &Utf8Path) -> Result<Option<Self>> {
        for root in path.ancestors() {
            let dot_git = root.join(".git");
            // Sandboxes leave empty files and folders named `.git`. Git skips those too.
            let git_dir = match dot_git.metadata() {
                Ok(found) if found.is_dir() && dot_git.join("HEAD").exists() => dot_git,
                Ok(found) if found.is_file() && found.len() > 0 => {
                    utf8(from_gitdir_file(dot_git.as_std_path()).cannot("read", &dot_git)?)?
                }
                _ => continue,
            };
            return Self::at(root, &git_dir).map(Some);
        }
        Ok(None)
    }

    /// Like [`Self::containing`], but a path outside every checkout is an error.
    pub fn find(path: &Utf8Path) -> Result<Self> {
        Self::containing(path)?.ok_or_else(|| {
            Error::refused(format!(
                "{} is in no Git checkout",
                printable(path.as_str())
            ))
        })
    }

    /// The checkout of a folder that the user typed. The folder must exist, so that a typo does not
    /// select the checkout around it.
    pub fn named(env: &Env, folder: &Utf8Path) -> Result<Self> {
        let mut path = env.absolute(folder)?;
        // A text field or a JSON body has had no shell to drop outer spaces and expand `~`.
        let trimmed = Utf8Path::new(folder.as_str().trim());
        if !path.exists() && trimmed != "" {
            path = match (trimmed.strip_prefix("~"), env.home()) {
                (Ok(rest), Some(home)) => home.join(rest),
                _ => env.absolute(trimmed)?,
            };
        }
        let folder = path
            .canonicalize_utf8()
            .cannot("open", printable(folder.as_str()))
            .map_err(|error| Error::refused(error.to_string()))?;
        Self::find(&folder)
    }

    /// The checkout that Git runs this hook for. Git starts hooks in its root, and may set `GIT_DIR`.
    pub fn of_git_hook(env: &Env) -> Result<Option<Self>> {
        match env.var("GIT_DIR") {
            Some(git_dir) => Self::at(env.cwd()?, &env.absolute(git_dir)?).map(Some),
            None => Self::containing_resolved(env.cwd()?),
        }
    }

    /// The checkout with this Git folder. Its working files may be gone.
    pub fn at(root: &Utf8Path, git_dir: &Utf8Path) -> Result<Self> {
        let git_dir = resolve_links(git_dir)?;
        // Only a linked worktree has this file. It points to the main Git folder.
        let commondir_file = git_dir.join("commondir");
        let (common_dir, worktree_name) = match from_plain_file(commondir_file.as_std_path()) {
            None => (git_dir.clone(), ""),
            Some(contents) => {
                let target = utf8(contents.cannot("read", &commondir_file)?)?;
                let common_dir = resolve_links(&git_dir.join(target))?;
                (common_dir, git_dir.file_name().unwrap_or_default())
            }
        };
        Ok(Self {
            root: root.to_owned(),
            worktree: WorktreeId::new(worktree_name),
            git_dir,
            common_dir,
            object_dir: None,
            repository: OnceCell::new(),
            names: NameCache::default(),
        })
    }

    /// The folder for all of tama's state in this repository, except the lease register.
    pub fn state_dir(&self) -> Utf8PathBuf {
        self.common_dir.join("tama")
    }

    /// The folder that `tama install` fills and `tama uninstall` removes. Other state stays.
    pub fn installed_dir(&self) -> Utf8PathBuf {
        self.state_dir().join("hooks")
    }

    /// Whether tama is installed in this repository.
    pub fn is_protected(&self) -> bool {
        // A folder that cannot be read still protects: using it then fails with the cause.
        self.installed_dir()
            .metadata()
            .or_absent()
            .map_or(true, |found| found.is_some_and(|found| found.is_dir()))
    }

    /// Returns the checkout if tama is installed in it, and otherwise says how to install it.
    pub fn require_protected(self) -> Result<Self> {
        if self.is_protected() {
            return Ok(self);
        }
        let root = printable(self.root.as_str());
        let quoted_root = shell_word(self.root.as_str());
        Err(Error::refused(format!(
            "tama is not installed in {root}. Install it with: tama install --repository {quoted_root}"
        )))
    }

    /// Git's name for the file at `real`; `None` if it is outside the checkout or inside `.git`. The
    /// folders of `real` must be free of symlinks.
    pub fn relative_path(&self, real: &Utf8Path) -> Result<Option<RepoPath>> {
        let Some(typed) = self.relative_path_as_typed(real) else {
            return Ok(None);
        };
        Ok(Some(self.name_of(&typed)?).filter(|name| !is_in_git_dir(name.as_path())))
    }

    /// Like [`Self::relative_path`], but keeps the spelling of `real`.
    pub fn relative_path_as_typed(&self, real: &Utf8Path) -> Option<RepoPath> {
        let root = if real.starts_with(&self.root) {
            &self.root
        } else {
            real.ancestors().find(|folder| self.is_root(folder))?
        };
        let relative = real.strip_prefix(root).ok()?;
        (!is_in_git_dir(relative)).then(|| RepoPath::new(relative.as_str()))
    }

    /// The absolute path of the working file at `path`.
    pub fn file(&self, path: &RepoPath) -> Utf8PathBuf {
        self.root.join(path.as_path())
    }

    /// Like [`Self::file`], and also right for a path that is not UTF-8.
    pub fn file_of_any_name(&self, path: &RepoPath) -> PathBuf {
        let relative = path.to_bytes();
        self.root.as_std_path().join(OsStr::from_bytes(&relative))
    }

    /// A `git` command that runs in this checkout's root.
    pub(super) fn git<S: AsRef<str>>(&self, args: impl IntoIterator<Item = S>) -> Git {
        self.git_in(&self.root, args)
    }

    pub(super) fn git_in<S: AsRef<str>>(
        &self,
        directory: &Utf8Path,
        args: impl IntoIterator<Item = S>,
    ) -> Git {
        let git = Git::new(directory, args);
        match &self.object_dir {
            Some(folder) => git.env("GIT_OBJECT_DIRECTORY", folder),
            None => git,
        }
    }

    /// The same checkout, but writing new objects to `folder`, for when the Git folder is read-only.
    /// The repository's own objects stay readable as an alternate.
    pub fn with_objects_in(&self, folder: Utf8PathBuf) -> Result<Self> {
        let alternates = folder.join("info/alternates");
        let own_objects = format!("{}/objects\n", self.common_dir);
        writing(&alternates, std::fs::create_dir_all(folder.join("info")))?;
        writing(&alternates, std::fs::write(&alternates, own_objects))?;
        Ok(Self {
            object_dir: Some(folder),
            repository: OnceCell::new(),
            ..self.clone()
        })
    }

    pub(super) fn repository(&self) -> Result<&gix::Repository> {
        if let Some(repository) = self.repository.get() {
            return Ok(repository);
        }
        let mut options = gix::open::Options::default()
            .open_path_as_is(true)
            .config_overrides(["core.safecrlf=false"]);
        if let Some(file) = self.system_config_file()? {
            options = options.system_config_path(file);
        }
        let mut repository =
            gix::open_opts(self.git_dir.as_std_path(), options).cannot("open", &self.git_dir)?;
        if repository.workdir() != Some(self.root.as_std_path()) {
            repository
                .set_workdir(self.root.clone().into_std_path_buf())
                .cannot("open", &self.root)?;
        }
        if let Some(folder) = &self.object_dir {
            let objects = gix::odb::at(folder.as_std_path(), repository.object_hash())
                .cannot("open", folder)?;
            repository.objects = gix::odb::memory::Proxy::from(objects).with_write_passthrough();
        }
        // Every path is looked up through the same few trees.
        repository.object_cache_size_if_unset(4 << 20);
        Ok(self.repository.get_or_init(|| repository))
    }

    /// The value of `key` in `git config`.
    pub fn config_string(&self, key: &str) -> Result<Option<String>> {
        Ok(self
            .repository()?
            .config_snapshot()
            .string(key)
            .map(|value| value.to_string()))
    }

    /// A boolean in `git config`.
    pub fn config_bool(&self, key: &str) -> Result<Option<bool>> {
        self.repository()?
            .config_snapshot()
            .try_boolean(key)
            .cannot("read the setting", key)
    }

    /// An integer in `git config`, with Git's `k`, `m` and `g` suffixes.
    pub fn config_int(&self, key: &str) -> Result<Option<i64>> {
        self.repository()?
            .config_snapshot()
            .try_integer(key)
            .cannot("read the setting", key)
    }
}

fn is_in_git_dir(relative: &Utf8Path) -> bool {
    relative.iter().any(|name| name == ".git")
}
