//! `tama session leases`.

use std::collections::BTreeMap;

use camino::Utf8Path;
use serde::Serialize;

use crate::context::CommandContext;
use crate::env::Env;
use crate::error::Result;
use crate::leases;
use crate::model::{Handover, Lease, RepoPath};

#[derive(Debug, Serialize)]
pub struct LeaseListing {
    pub leases: BTreeMap<RepoPath, Lease>,
    pub handovers: Vec<Handover>,
}

pub fn run(env: &Env, repository: Option<&Utf8Path>) -> Result<LeaseListing> {
    let context = CommandContext::for_report(env, repository)?;
    let mut state = context.preview()?;
    let mut leases = leases::live_leases(&mut state)?;
    // The register names only the call that took a lease.
    for call in state.calls() {
        for path in call.evidence.direct_writes() {
            if let Some(lease) = leases.get_mut(path)
                && lease.session == call.session
            {
                lease.call.clone_from(&call.id);
            }
        }
    }
    Ok(LeaseListing {
        leases,
        handovers: state.handovers()?,
    })
}
