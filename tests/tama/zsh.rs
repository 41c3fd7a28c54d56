//! Real zsh runs each command, and Git says what it changed. tama must have leased exactly that beforehand.

use crate::support::{World, quoted};

const FILES: &[&str] = &[
    "a.txt",
    "b.md",
    "my notes.txt",
    "src/.hidden.txt",
    "src/c.txt",
    "src/c.js",
    "src/d.ts",
    "src/deep/er/e.txt",
    "src/.cache/f.txt",
];

const COMMANDS: &[&str] = &[
    "rm **/*.txt",
    "rm src/**/*.txt src/**/d.ts",
    "rm src/**.txt",
    "rm src/**/*(.D)",
    "rm -r src/*(/)",
    "rm *(@) src/*.js(.) **/*.none(N)",
    "rm src/*.(js|ts) src/(deep|none)/er/*(N)",
    "for f in src/**/*.txt(N); do mv $f ${f:r}.md; done",
    "f=src/c.js; cp $f $f:t:r.$f:e; cp $f ${f:h}/copy",
    "files=(a.txt b.md); rm $files",
    "files=(a.txt src/c.txt b.md); rm $files[2]",
    "files=(a.txt 'my notes.txt' b.md); rm \"$files[2]\"; cp $files[1] $files[-1]:r.new",
    "files=(a.txt b.md src/c.js src/d.ts); i=1; rm $files[$i] $files[3,-1]",
    "one=(a.txt); two=(b.md src/c.js); rm $one[1] $two[@]",
    "f='my notes.txt'; rm $f; two='a.txt b.md'; rm ${=two}",
    "setopt noclobber; echo x >! a.txt; echo x >>! new; echo x >| b.md; echo x >>| src/c.js",
    "echo x &>! a.txt; echo x >&! b.md; echo x &>>! new; echo x >>& src/c.js; echo x 2>! src/d.ts",
    "print x > a.txt > b.md",
    "noglob touch *.md; nocorrect rm a.txt; =rm src/c.js",
    "repeat 2 echo x >> a.txt; cp =(echo x) b.md",
];

#[test]
#[cfg_attr(not(target_os = "macos"), ignore = "needs zsh")]
fn what_zsh_changes_was_leased_beforehand() {
    let world = World::with(&Vec::from_iter(FILES.iter().map(|path| (*path, "one\n"))));
    world
        .sh("ln -s src link && git add link && git commit -m Link")
        .succeeds();
    let session = world.session("first");
    for command in COMMANDS {
        let call = session.begin_shell(command);
        call.admission.succeeds();
        let leased = world.held_by("first");
        session
            .unhooked(&format!("zsh -fc {}", quoted(command)))
            .succeeds();
        session.finish(&call).succeeds().omits("unconfirmed");

        let status = world.git("status --porcelain -z -uall");
        let mut changed = Vec::from_iter(status.split_terminator('\0').map(|line| &line[3..]));
        changed.sort_unstable();
        assert_eq!(world.held_by("first"), changed, "{command}");
        // The files of a removed folder are leased only afterwards.
        if !command.starts_with("rm -r") {
            assert_eq!(leased, changed, "{command}");
        }
        session.sh("tama discard").succeeds();
    }
}
