//! Everything that differs between agents. No other module knows an agent's formats.
//!
//! Each agent has a folder, whose `mod.rs` holds its [`AgentDescription`]. To add an agent, write that
//! folder, declare it below, and add its name to the list in `model/agent.rs`.

mod claude;
mod codex;
mod copilot;
mod gemini;
mod omp;
mod opencode;
mod pi;

mod description;
mod edit_hint;
pub mod event;
pub mod history;
mod hook_io;
mod other_hosts;
mod overwrites;
mod payload;
mod pi_family;
pub mod registration;
#[cfg(test)]
mod tests;
mod titles;
pub mod transcript;
mod unknown_tool;

pub use claude::shell::command_of_shell;
use description::AgentDescription;
pub use description::{marker_variables, shown_in};
pub use hook_io::PAYLOAD_LIMIT;
pub use other_hosts::OtherHostEvent;

use crate::model::{Agent, with_every_agent};

macro_rules! define_description {
    ($($variant:ident = $folder:ident,)*) => {
        impl Agent {
            fn description(self) -> &'static AgentDescription {
                match self {
                    $(Self::$variant => &$folder::DESCRIPTION,)*
                }
            }
        }
    };
}

with_every_agent!(define_description);
