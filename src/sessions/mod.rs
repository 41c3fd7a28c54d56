//! Who is calling, who still runs, and which calls are open.

mod id;

pub use id::SessionId;
