//! Who a caller is, and what it may do.

use std::sync::Arc;

use smaccel::sm3::{Digest, Sm3};
use subtle::ConstantTimeEq;
use tokio_rustls::rustls::client::verify_server_name;
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName};
use tokio_rustls::rustls::server::ParsedCertificate;

use crate::config::{self, Config, StartError, ensure};
use crate::keys::check_name;
use crate::operations::{Catalogue, Endpoint};
use crate::proto::{Operation, Status};
use crate::refusal::Refusal;

const MIN_TOKEN_LEN: usize = 16;

enum Credential {
    /// Its digest, so that comparing tells nothing of its length.
    Token([u8; 32]),
    Certificate(ServerName<'static>),
    Anonymous,
}

pub struct Caller {
    pub name: String,
    credential: Credential,
    grants: Vec<Grant>,
}

pub struct Grant {
    pub endpoint: Arc<Endpoint>,
    /// For extraction, what an identity may start with.
    pub prefixes: Vec<String>,
}

impl Caller {
    /// A key that does not exist is refused like one that is not granted.
    pub fn grant(&self, operation: Operation, key: &str) -> Result<&Grant, Refusal> {
        let grant = self
            .grants
            .iter()
            .find(|grant| grant.endpoint.operation == operation && grant.endpoint.key == key);
        grant.ok_or_else(|| match operation {
            Operation::Unspecified => Refusal::invalid("the operation is not set, or is unknown"),
            _ if key.is_empty() => Refusal::new(
                Status::Denied,
                format!("this client has no grant for {} without a key", operation.name()),
            ),
            _ => Refusal::new(
                Status::Denied,
                format!("this client has no grant for {} with that key", operation.name()),
            ),
        })
    }
}

pub struct Callers(Vec<Arc<Caller>>);

impl Callers {
    pub fn new(config: &Config, catalogue: &mut Catalogue<'_>) -> Result<Self, StartError> {
        ensure(!config.clients.is_empty(), "no client is configured")?;
        let mut callers: Vec<Arc<Caller>> = Vec::new();
        for (name, entry) in &config.clients {
            let caller = check_name(name).and_then(|()| {
                let credential = credential(entry, config)?;
                let is_shared = callers.iter().any(|other| other.credential == credential);
                ensure(!is_shared, "another client has the same credential")?;
                Ok(Caller { name: name.clone(), credential, grants: grants(entry, catalogue)? })
            });
            callers.push(Arc::new(caller.map_err(|error| error.within(format_args!("client {name:?}")))?));
        }
        Ok(Self(callers))
    }

    pub fn has_anonymous(&self) -> bool {
        self.find(&Credential::Anonymous).is_some()
    }

    fn find(&self, credential: &Credential) -> Option<Arc<Caller>> {
        self.0.iter().find(|caller| caller.credential == *credential).cloned()
    }

    /// The client that a verified certificate names, if it names exactly one.
    pub fn by_certificate(&self, certificate: &CertificateDer<'_>) -> Option<Arc<Caller>> {
        let parsed = ParsedCertificate::try_from(certificate).ok()?;
        let mut named = self.0.iter().filter(|caller| match &caller.credential {
            Credential::Certificate(name) => verify_server_name(&parsed, name).is_ok(),
            _ => false,
        });
        named.next().filter(|_| named.next().is_none()).cloned()
    }

    /// A token that is wrong is refused, whatever else would have been accepted.
    pub fn authenticate(
        &self,
        headers: &http::HeaderMap,
        certified: Option<&Arc<Caller>>,
    ) -> Option<Arc<Caller>> {
        let Some(value) = headers.get(http::header::AUTHORIZATION) else {
            return certified.cloned().or_else(|| self.find(&Credential::Anonymous));
        };
        let (_, token) = value
            .to_str()
            .ok()?
            .split_once(' ')
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))?;
        self.find(&Credential::of_token(token))
    }
}

impl Credential {
    fn of_token(token: &str) -> Self {
        Self::Token(Sm3::digest(token.trim()).0)
    }
}

impl PartialEq for Credential {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Token(own), Self::Token(other)) => own.ct_eq(other).into(),
            (Self::Certificate(own), Self::Certificate(other)) => own == other,
            (Self::Anonymous, Self::Anonymous) => true,
            _ => false,
        }
    }
}

fn credential(entry: &config::Client, config: &Config) -> Result<Credential, StartError> {
    match (&entry.token_file, &entry.certificate_name, entry.anonymous) {
        (Some(path), None, false) => {
            let token = config.files.first_line(path)?;
            ensure(
                token.is_ascii() && token.trim().len() >= MIN_TOKEN_LEN,
                "a token has at least 16 ASCII characters",
            )?;
            Ok(Credential::of_token(&token))
        }
        (None, Some(name), false) => {
            ensure(config.tls.as_ref().is_some_and(|tls| tls.client_ca.is_some()), "it needs tls.client_ca")?;
            ServerName::try_from(name.clone()).map(Credential::Certificate).map_err(StartError::new)
        }
        (None, None, true) => Ok(Credential::Anonymous),
        _ => Err(StartError::new("it needs exactly one of token_file, certificate_name and anonymous")),
    }
}

fn grants(entry: &config::Client, catalogue: &mut Catalogue<'_>) -> Result<Vec<Grant>, StartError> {
    let mut grants: Vec<Grant> = Vec::new();
    for config::Grant { key, operations, extract_prefix } in &entry.grants {
        for name in operations {
            let operation = Operation::named(name)
                .ok_or_else(|| StartError::new(format_args!("{name:?} is not an operation")))?;
            ensure(operation != Operation::Sm9Extract, "extraction is granted by extract_prefix")?;
            grants.push(Grant { endpoint: catalogue.endpoint(operation, key)?, prefixes: Vec::new() });
        }
        if let Some(prefix) = extract_prefix.clone() {
            let endpoint = catalogue.endpoint(Operation::Sm9Extract, key)?;
            match grants.iter_mut().find(|grant| Arc::ptr_eq(&grant.endpoint, &endpoint)) {
                Some(grant) => grant.prefixes.push(prefix),
                None => grants.push(Grant { endpoint, prefixes: vec![prefix] }),
            }
        }
    }
    Ok(grants)
}
