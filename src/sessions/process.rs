//! Processes, told apart from later ones with the same pid by their start time.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    pub start: u64,
}

impl Process {
    /// `None` once the process has exited, reaped or not.
    fn with_pid(pid: u32) -> Option<(Self, u32)> {
        system::start_and_parent(pid).map(|(start, parent)| (Self { pid, start }, parent))
    }

    pub fn current() -> Option<Self> {
        Self::with_pid(system::own_pid()?).map(|(process, _)| process)
    }

    /// For a hook, which no sandbox holds; anything else asks for its ancestors.
    pub fn parent() -> Option<Self> {
        Self::with_pid(std::os::unix::process::parent_id()).map(|(process, _)| process)
    }

    /// The processes above this one, nearest first.
    pub fn ancestors() -> impl Iterator<Item = Self> {
        let mut pid = system::own_pid().and_then(Self::with_pid).map_or(0, |(_, parent)| parent);
        std::iter::from_fn(move || {
            let (process, parent) = Self::with_pid(pid).filter(|_| pid != 0)?;
            pid = parent;
            Some(process)
        })
    }

    pub fn is_alive(self) -> bool {
        Self::with_pid(self.pid).is_some_and(|(found, _)| found == self)
    }

    /// Whether a process that was noted inside a sandbox, under the sandbox's own numbering, still runs.
    pub fn is_alive_in_a_sandbox(self) -> bool {
        system::nested_as(self.pid, |outer| Self::with_pid(outer).is_some_and(|(found, _)| found.start == self.start))
    }

    pub fn arguments(self) -> Vec<String> {
        system::arguments(self.pid).unwrap_or_default()
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::io::Read;

    /// Claude Code's sandbox numbers its processes anew below the `/proc` that it shows, so `getpid`
    /// and `getppid` would name strangers there.
    pub fn own_pid() -> Option<u32> {
        std::fs::read_link("/proc/self").ok()?.to_str()?.parse().ok()
    }

    /// One read of `/proc`, where sysinfo makes several and rounds the start to whole seconds.
    pub fn start_and_parent(pid: u32) -> Option<(u64, u32)> {
        let mut stat = [0; 1024];
        let length = std::fs::File::open(format!("/proc/{pid}/stat")).ok()?.read(&mut stat).ok()?;
        // The program's name comes first, in parentheses, and may hold anything.
        let after_name = memchr::memrchr(b')', &stat[..length])? + 1;
        let mut fields = str::from_utf8(&stat[after_name..length]).ok()?.split_ascii_whitespace();
        fields.next().filter(|state| !matches!(*state, "Z" | "X"))?;
        let parent = fields.next()?.parse().ok()?;
        Some((fields.nth(17)?.parse().ok()?, parent))
    }

    /// Whether a `likely` process has the number `pid` in some pid namespace.
    pub fn nested_as(pid: u32, likely: impl Fn(u32) -> bool) -> bool {
        let all = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        let outer = all.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).filter(|outer| likely(*outer));
        outer.filter_map(|outer: u32| std::fs::read_to_string(format!("/proc/{outer}/status")).ok()).any(|status| {
            let numbers = status.lines().find_map(|line| line.strip_prefix("NSpid:")).unwrap_or_default();
            numbers.split_whitespace().any(|number| number.parse() == Ok(pid))
        })
    }

    pub fn arguments(pid: u32) -> Option<Vec<String>> {
        let line = std::fs::read(format!("/proc/{pid}/cmdline")).ok()?;
        Some(String::from_utf8_lossy(&line).split_terminator('\0').map(str::to_owned).collect())
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

    pub fn own_pid() -> Option<u32> {
        Some(std::process::id())
    }

    /// Sandboxes here do not number processes anew.
    pub fn nested_as(pid: u32, likely: impl Fn(u32) -> bool) -> bool {
        likely(pid)
    }

    fn inspect<T>(pid: u32, what: ProcessRefreshKind, read: impl FnOnce(&sysinfo::Process) -> T) -> Option<T> {
        let (mut system, pid) = (System::new(), Pid::from_u32(pid));
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, what);
        system.process(pid).filter(|process| process.status() != ProcessStatus::Zombie).map(read)
    }

    pub fn start_and_parent(pid: u32) -> Option<(u64, u32)> {
        inspect(pid, ProcessRefreshKind::nothing(), |found| (found.start_time(), found.parent().map_or(0, Pid::as_u32)))
    }

    pub fn arguments(pid: u32) -> Option<Vec<String>> {
        let what = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always);
        inspect(pid, what, |found| found.cmd().iter().map(|word| word.to_string_lossy().into_owned()).collect())
    }
}
