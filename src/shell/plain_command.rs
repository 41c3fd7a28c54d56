//! Finds the command that a call can be repeated with, where it is safe to keep and to print.

/// The first command of `text`, if it is the only one of the `unknown_programs`, and has nothing but a
/// few plain words and then short options. A longer one may hold a password.
///
/// `pnpm vitest run -u 2>&1 | tail` gives `pnpm vitest run -u`.
pub fn plain_command(text: &str, unknown_programs: &[String]) -> Option<String> {
    const MAX_WORDS: usize = 4;
    let first = text.trim_start().lines().next()?.replace(" 2>&1", "");
    let first = first.split(['|', '&', ';']).next()?;
    let words: Vec<&str> = first.split_whitespace().collect();
    let options = words.iter().skip_while(|word| !word.starts_with('-'));
    let is_plain = |word: &&str| {
        word.len() <= 40
            && word
                .chars()
                .all(|c| c.is_alphanumeric() || "./_-:".contains(c))
    };
    let runs_it = match unknown_programs {
        [] => !text.contains(['&', ';']),
        [program] => first.contains(program.as_str()),
        _ => false,
    };
    let is_repeatable = runs_it
        && (1..=MAX_WORDS).contains(&words.len())
        && words.iter().all(is_plain)
        && options
            .into_iter()
            .all(|word| word.starts_with('-') && word.len() <= 12);
    is_repeatable.then(|| words.join(" "))
}

#[cfg(test)]
mod tests {
    use super::plain_command;

    #[test]
    fn only_a_whole_command_of_plain_words_is_kept() {
        for (text, programs, expected) in [
            (
                "pnpm vitest run -u 2>&1 | tail",
                "pnpm vitest run",
                "pnpm vitest run -u",
            ),
            ("./tools/gen.sh && git diff", "gen.sh", "./tools/gen.sh"),
            ("sh api.sh", "", "sh api.sh"),
            ("cd web && make gen", "make gen", ""),
            ("cd web; sh api.sh", "", ""),
            ("make gen && make docs", "make gen,make docs", ""),
            ("gen --token secret", "gen", ""),
            ("TOKEN=secret gen", "gen", ""),
            ("gen a b c d", "gen a b", ""),
        ] {
            let programs: Vec<String> = programs.split_terminator(',').map(Into::into).collect();
            assert_eq!(
                plain_command(text, &programs).unwrap_or_default(),
                expected,
                "{text}"
            );
        }
    }
}
