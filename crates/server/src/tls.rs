//! The server's side of TLS.

use std::path::Path;
use std::sync::Arc;

use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::{RootCertStore, ServerConfig};

use crate::config::{Files, StartError, Tls};

pub fn acceptor(tls: &Tls, files: &Files) -> Result<TlsAcceptor, StartError> {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds with only a C compiler")]
    let provider = Arc::new(tokio_rustls::rustls::crypto::ring::default_provider());
    let clients = match &tls.client_ca {
        Some(path) => {
            let mut roots = RootCertStore::empty();
            certificates(path, files)?
                .into_iter()
                .try_for_each(|root| roots.add(root))
                .map_err(StartError::new)?;
            // A client may have a token instead, and a health check has nothing.
            let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), Arc::clone(&provider));
            verifier.allow_unauthenticated().build().map_err(StartError::new)?
        }
        None => WebPkiClientVerifier::no_client_auth(),
    };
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
