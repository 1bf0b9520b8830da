//! One call's caller, who is known afresh after each reload.

use std::sync::{Arc, Mutex, Weak};
use std::time::Instant;

use tokio_rustls::rustls::pki_types::CertificateDer;

use crate::access::{Caller, Credential};
use crate::account::Account;
use crate::lock;
use crate::refusal::Refusal;
use crate::setup::{Setup, Shared};

/// Who someone was found to be under one setup. It keeps neither alive, so that old keys are wiped.
struct Finding(Weak<Setup>, Weak<Caller>);

impl Finding {
    fn new(setup: &Arc<Setup>, caller: Option<&Arc<Caller>>) -> Mutex<Self> {
        Mutex::new(Self(Arc::downgrade(setup), caller.map(Arc::downgrade).unwrap_or_default()))
    }

    fn under(
        &mut self,
        setup: &Arc<Setup>,
        find: impl FnOnce() -> Option<Arc<Caller>>,
    ) -> Option<Arc<Caller>> {
        if self.0.as_ptr() != Arc::as_ptr(setup) {
            *self = Self(Arc::downgrade(setup), find().as_ref().map(Arc::downgrade).unwrap_or_default());
        }
        self.1.upgrade()
    }
}

/// The certificates that a connection's handshake proved.
pub struct Certified {
    chain: Vec<CertificateDer<'static>>,
    finding: Mutex<Finding>,
}

impl Certified {
    /// `setup` is the one whose handshake checked the chain.
    pub fn new(chain: &[CertificateDer<'static>], setup: &Arc<Setup>) -> Option<Arc<Self>> {
        let caller = setup.callers.by_certificate(chain.first()?);
        Some(Arc::new(Self { chain: chain.into(), finding: Finding::new(setup, caller.as_ref()) }))
    }

    pub fn caller(&self, setup: &Arc<Setup>) -> Option<Arc<Caller>> {
        lock(&self.finding).under(setup, || {
            setup.tls.as_ref().filter(|tls| tls.trusts(&self.chain))?;
            setup.callers.by_certificate(&self.chain[0])
        })
    }
}

/// A token that is wrong is refused, whatever else would have been accepted.
enum Proof {
    Token(Credential),
    Connection(Option<Arc<Certified>>),
}

impl Proof {
    fn caller(&self, setup: &Arc<Setup>) -> Option<Arc<Caller>> {
        match self {
            Self::Token(token) => setup.callers.find(token),
            Self::Connection(certified) => (certified.as_ref().and_then(|certified| certified.caller(setup)))
                .or_else(|| setup.callers.find(&Credential::Anonymous)),
        }
    }
}

pub struct Session {
    pub shared: Arc<Shared>,
    pub account: Arc<Account>,
    pub deadline: Option<Instant>,
    proof: Proof,
    finding: Mutex<Finding>,
}

impl Session {
    pub fn authenticate(
        shared: &Arc<Shared>,
        headers: &http::HeaderMap,
        certified: Option<&Arc<Certified>>,
    ) -> Option<Self> {
        let proof = match headers.get(http::header::AUTHORIZATION) {
            None => Proof::Connection(certified.cloned()),
            Some(value) => {
                let parts = value.to_str().ok()?.split_once(' ');
                Proof::Token(Credential::of_token(
                    parts.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))?.1,
                ))
            }
        };
        let setup = shared.setup();
        let caller = proof.caller(&setup)?;
        let (account, finding) = (Arc::clone(&caller.account), Finding::new(&setup, Some(&caller)));
        Some(Self { shared: Arc::clone(shared), account, deadline: None, proof, finding })
    }

    pub fn until(self, deadline: Option<Instant>) -> Self {
        Self { deadline, ..self }
    }

    /// The configuration in force, and the caller's grants in it.
    pub fn standing(&self) -> Result<(Arc<Setup>, Arc<Caller>), Refusal> {
        let setup = self.shared.setup();
        let is_same = |caller: &Arc<Caller>| Arc::ptr_eq(&caller.account, &self.account);
        let caller = lock(&self.finding).under(&setup, || self.proof.caller(&setup).filter(is_same));
        Ok((setup, caller.ok_or_else(Refusal::withdrawn)?))
    }

    /// Ready once the call must end: its deadline has passed, or its credential was withdrawn.
    pub async fn ended(self: Arc<Self>) -> tonic::Status {
        let mut reloads = self.shared.current.subscribe();
        let withdrawn = async {
            while self.standing().is_ok() {
                _ = reloads.changed().await;
            }
        };
        let late = async {
            match self.deadline {
                Some(deadline) => tokio::time::sleep_until(deadline.into()).await,
                None => std::future::pending().await,
            }
        };
        let (reason, refusal) = tokio::select! {
            () = withdrawn => ("withdrawn", Refusal::withdrawn()),
            () = late => ("deadline", smaccel::Error::DeadlinePassed.into()),
        };
        self.shared.metrics.count_refusal(reason);
        refusal.into()
    }
}
