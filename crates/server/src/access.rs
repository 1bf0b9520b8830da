//! Who a caller is, and what it may do.

use std::num::NonZeroU32;
use std::sync::Arc;

use smaccel::sm3::{Digest, Sm3};
use subtle::ConstantTimeEq;
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName};
use webpki::EndEntityCert;

use crate::account::{Account, Accounts};
use crate::config::{self, Config, StartError, ensure};
use crate::keys::check_name;
use crate::operations::{Catalogue, Endpoint};
use crate::proto::{Operation, Status};
use crate::refusal::Refusal;

const MIN_TOKEN_LEN: usize = 16;

pub enum Credential {
    /// Its digest, so that comparing tells nothing of its length.
    Token([u8; 32]),
    Certificate(ServerName<'static>),
    Anonymous,
}

pub struct Caller {
    pub account: Arc<Account>,
    pub items_per_second: Option<NonZeroU32>,
    credentials: Vec<Credential>,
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
    pub fn new(
        config: &Config,
        catalogue: &mut Catalogue<'_>,
        accounts: &Accounts,
    ) -> Result<Self, StartError> {
        ensure(!config.clients.is_empty(), "no client is configured")?;
        let mut callers = Self(Vec::new());
        for (name, entry) in &config.clients {
            let caller = check_name(name).and_then(|()| {
                let credentials = credentials(entry, config)?;
                let is_shared = credentials.iter().any(|credential| callers.find(credential).is_some());
                ensure(!is_shared, "another client has the same credential")?;
                let (grants, items_per_second) = (grants(entry, config, catalogue)?, entry.items_per_second);
                Ok(Caller { account: accounts.of(name), items_per_second, credentials, grants })
            });
            callers.0.push(Arc::new(caller.map_err(|error| error.within(format_args!("client {name:?}")))?));
        }
        Ok(callers)
    }

    pub fn find(&self, credential: &Credential) -> Option<Arc<Caller>> {
        self.0.iter().find(|caller| caller.credentials.contains(credential)).cloned()
    }

    /// The client that a verified certificate names, if it names exactly one. A wildcard names nobody.
    pub fn by_certificate(&self, certificate: &CertificateDer<'_>) -> Option<Arc<Caller>> {
        let parsed = EndEntityCert::try_from(certificate).ok()?;
        let is_named = |credential: &Credential| match credential {
            Credential::Certificate(ServerName::DnsName(name)) => {
                let name = name.as_ref().trim_end_matches('.');
                parsed.valid_dns_names().any(|held| held.eq_ignore_ascii_case(name))
            }
            Credential::Certificate(address) => parsed.verify_is_valid_for_subject_name(address).is_ok(),
            _ => false,
        };
        let mut named = self.0.iter().filter(|caller| caller.credentials.iter().any(is_named));
        named.next().filter(|_| named.next().is_none()).cloned()
    }
}

impl Credential {
    pub fn of_token(token: &str) -> Self {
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

fn credentials(entry: &config::Client, config: &Config) -> Result<Vec<Credential>, StartError> {
    match (&entry.token_file, &entry.certificate_name, entry.anonymous) {
        (Some(path), None, false) => {
            tokens(&config.files.text(path)?).map_err(|error| error.within(format_args!("{path:?}")))
        }
        (None, Some(name), false) => {
            ensure(config.tls.as_ref().is_some_and(|tls| tls.client_ca.is_some()), "it needs tls.client_ca")?;
            Ok(vec![Credential::Certificate(ServerName::try_from(name.clone()).map_err(StartError::new)?)])
        }
        (None, None, true) => Ok(vec![Credential::Anonymous]),
        _ => Err(StartError::new("it needs exactly one of token_file, certificate_name and anonymous")),
    }
}

/// Files of one token may have notes below it, which must neither stop the server nor become tokens. So only the
/// first token may have spaces in it.
fn tokens(text: &str) -> Result<Vec<Credential>, StartError> {
    let is_usable = |token: &str| token.is_ascii() && token.len() >= MIN_TOKEN_LEN;
    let is_comment =
        |line: &str| line.starts_with('#') && (line.contains(char::is_whitespace) || !is_usable(line));
    let mut lines = text.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty());
    let first = lines.find(|line| !is_comment(line)).filter(|line| is_usable(line));
    let first = first.ok_or_else(|| StartError::new("a token has at least 16 ASCII characters"))?;
    let mut tokens = vec![Credential::of_token(first)];
    for line in lines.filter(|line| !line.starts_with('#')) {
        if is_usable(line) && !line.contains(char::is_whitespace) {
            tokens.push(Credential::of_token(line));
        } else {
            let after = tokens.len();
            tracing::warn!(
                after,
                "a line of a token file is ignored: it has spaces, or under 16 ASCII characters"
            );
        }
    }
    Ok(tokens)
}

fn grants(
    entry: &config::Client,
    config: &Config,
    catalogue: &mut Catalogue<'_>,
) -> Result<Vec<Grant>, StartError> {
    let mut grants: Vec<Grant> = Vec::new();
    for config::Grant { key, operations, extract_prefix } in &entry.grants {
        if !key.is_empty() && !config.keys.contains_key(key) {
            return Err(StartError::new(format_args!("there is no key {key:?}")));
        }
        for name in operations {
            let operation = operation_named(name)?;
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

pub fn operation_named(name: &str) -> Result<Operation, StartError> {
    Operation::named(name).ok_or_else(|| StartError::new(format_args!("{name:?} is not an operation")))
}
