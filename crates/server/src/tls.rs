//! The server's side of TLS.

use std::path::Path;
use std::sync::Arc;

use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::crypto::CryptoProvider;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{
    CertificateDer, CertificateRevocationListDer, PrivateKeyDer, UnixTime,
};
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::server::danger::ClientCertVerifier;
use tokio_rustls::rustls::{RootCertStore, ServerConfig};

use crate::config::{self, Files, StartError, ensure};

pub struct Tls {
    pub acceptor: TlsAcceptor,
    clients: Option<Arc<dyn ClientCertVerifier>>,
}

impl Tls {
    pub fn new(tls: &config::Tls, files: &Files) -> Result<Self, StartError> {
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but builds with only a C compiler"
        )]
        let provider = Arc::new(tokio_rustls::rustls::crypto::ring::default_provider());
        ensure(tls.client_ca.is_some() || tls.client_crl.is_none(), "client_crl needs client_ca")?;
        let verifier = |roots| client_verifier(roots, tls.client_crl.as_deref(), files, &provider);
        let clients = tls.client_ca.as_deref().map(verifier).transpose()?;
        let acceptor = acceptor(
            tls,
            files,
            provider,
            clients.clone().unwrap_or_else(WebPkiClientVerifier::no_client_auth),
        )?;
        Ok(Self { acceptor, clients })
    }

    /// Whether it trusts a chain that an earlier configuration's handshake took.
    pub fn trusts(&self, chain: &[CertificateDer<'_>]) -> bool {
        (self.clients.as_ref().zip(chain.split_first())).is_some_and(|(clients, (own, issuers))| {
            clients.verify_client_cert(own, issuers, UnixTime::now()).is_ok()
        })
    }
}

fn client_verifier(
    authorities: &Path,
    revocations: Option<&Path>,
    files: &Files,
    provider: &Arc<CryptoProvider>,
) -> Result<Arc<dyn ClientCertVerifier>, StartError> {
    let mut roots = RootCertStore::empty();
    certificates(authorities, files)?
        .into_iter()
        .try_for_each(|root| roots.add(root))
        .map_err(StartError::new)?;
    let lists = revocations.map(|path| revocation_lists(path, files)).transpose()?.unwrap_or_default();
    // A client may have a token instead, and a health check has nothing.
    let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), Arc::clone(provider));
    verifier.with_crls(lists).allow_unauthenticated().build().map_err(StartError::new)
}

/// Authorities publish one list in DER, and operators join several in PEM.
fn revocation_lists(
    path: &Path,
    files: &Files,
) -> Result<Vec<CertificateRevocationListDer<'static>>, StartError> {
    let Ok(text) = files.text(path) else { return Ok(vec![files.read(path)?.to_vec().into()]) };
    let found: Result<Vec<_>, _> = CertificateRevocationListDer::pem_slice_iter(text.as_bytes()).collect();
    (found.ok().filter(|found| !found.is_empty()))
        .ok_or_else(|| StartError::new(format_args!("{path:?} has no CRL in PEM or DER")))
}

fn acceptor(
    tls: &config::Tls,
    files: &Files,
    provider: Arc<CryptoProvider>,
    clients: Arc<dyn ClientCertVerifier>,
) -> Result<TlsAcceptor, StartError> {
    // The parser's error could quote a line of the key.
    let key = PrivateKeyDer::from_pem_slice(files.text(&tls.key)?.as_bytes());
    let key = key
        .map_err(|_| StartError::new(format_args!("{:?} has no unencrypted private key in PEM", tls.key)))?;
    let builder = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(StartError::new)?;
    let config = builder
        .with_client_cert_verifier(clients)
        .with_single_cert(certificates(&tls.certificate, files)?, key);
    let mut config = config.map_err(StartError::new)?;
    config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    Ok(Arc::new(config).into())
}

fn certificates(path: &Path, files: &Files) -> Result<Vec<CertificateDer<'static>>, StartError> {
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(files.text(path)?.as_bytes()).collect();
    found
        .ok()
        .filter(|found| !found.is_empty())
        .ok_or_else(|| StartError::new(format_args!("{path:?} has no certificate in PEM")))
}
