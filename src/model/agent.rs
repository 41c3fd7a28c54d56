//! The list of agents that tama works with.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

/// Calls the macro `$define` with the list of agents. Each name is that of the agent's program, of its
/// folder in `src/agents/`, and of the agent on tama's command line and in stored state.
macro_rules! with_every_agent {
    ($define:ident) => {
        $define! {
            Claude = claude,
            Codex = codex,
            Omp = omp,
            Gemini = gemini,
            Opencode = opencode,
            Copilot = copilot,
            Pi = pi,
        }
    };
}
pub(crate) use with_every_agent;

macro_rules! define_enum {
    ($($variant:ident = $name:ident,)*) => {
        #[derive(
            Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
        )]
        #[serde(rename_all = "lowercase")]
        pub enum Agent {
            $(#[value(name = stringify!($name))] $variant,)*
        }

        impl Agent {
            pub const ALL: [Self; [$(stringify!($name)),*].len()] = [$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => stringify!($name),)*
                }
            }
        }
    };
}

with_every_agent!(define_enum);

impl Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
