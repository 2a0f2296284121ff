//! Where requests are dialled, whom they trust, and how long they may take.

use std::sync::Arc;

use rustls::ServerConfig;
use rustls::pki_types::PrivateKeyDer;
use tokio_rustls::TlsAcceptor;

use super::*;

#[tokio::test]
async fn the_granted_address_is_dialled_and_the_name_is_not_resolved() {
    let (address, request) = serve("x: y", b"hello").await;
    let host = format!("no-such-name.invalid:{}", address.port());
    let text = fetch(Route::Direct(vec![address]), &format!("http://{host}/"), &[]).await;
    assert_has(&text.unwrap(), "hello");
    assert_has(&request.await.unwrap(), &format!("host: {host}"));
}

#[tokio::test]
async fn a_proxy_gets_the_whole_url_and_its_credentials() {
    let (address, request) = serve("x: y", b"hello").await;
    let credentials = "Basic bWU6eA==".parse().ok();
    let route = Route::Proxy { url: format!("http://{address}"), credentials };
    assert_has(&fetch(route, "http://site.invalid/a", &[]).await.unwrap(), "hello");
    let request = request.await.unwrap();
    assert_has(&request, "GET http://site.invalid/a ");
    assert_has(&request, "proxy-authorization: Basic bWU6eA==");
}

#[tokio::test]
async fn a_private_ca_counts_once_the_environment_names_it() {
    let issued = rcgen::generate_simple_self_signed(["site.invalid".to_owned()]).unwrap();
    let key = PrivateKeyDer::Pkcs8(issued.signing_key.serialize_der().into());
    let tls = ServerConfig::builder_with_provider(stell_network::crypto());
    let tls = tls.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let tls = tls.with_single_cert(vec![issued.cert.der().clone()], key).unwrap();
    let (acceptor, (listener, address)) = (TlsAcceptor::from(Arc::new(tls)), listen().await);
    tokio::spawn(async move {
        while let Ok((peer, _)) = listener.accept().await {
            if let Ok(peer) = acceptor.accept(peer).await {
                answer(peer, "x: y", b"hello").await;
            }
        }
    });
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("ca.pem");
    std::fs::write(&file, issued.cert.pem()).unwrap();
    let url = format!("https://site.invalid:{}/", address.port());
    let with = async |variables| fetch(Route::Direct(vec![address]), &url, variables).await;

    assert_has(&with(&[]).await.unwrap_err().to_string(), "SSL_CERT_FILE");
    let [file, folder] = [("SSL_CERT_FILE", &*file), ("SSL_CERT_DIR", folder.path())]
        .map(|(name, path)| [(name, path.to_str().unwrap())]);
    assert_has(&with(&file).await.unwrap(), "hello");
    assert_has(&with(&folder).await.unwrap(), "hello");
}

#[tokio::test]
async fn a_body_that_never_ends_is_given_up() {
    let (listener, address) = listen().await;
    tokio::spawn(async move {
        let (mut peer, _) = listener.accept().await.unwrap();
        peer.read_u8().await.unwrap();
        peer.write_all(b"HTTP/1.1 200 OK\r\n\r\nand so on").await.unwrap();
        std::future::pending::<()>().await;
    });
    let request = Request::new("POST", &format!("http://{address}/")).unwrap().timeout(0.2);
    let environment = Environment::new();
    let result = Client::new(Route::Direct(vec![address]), &environment).request(request, 0).await;
    assert_has(&result.unwrap_err().to_string(), "in 200ms (it may have acted");
}

#[test]
fn only_http_urls_and_the_models_own_headers_are_taken() {
    for url in ["file:///etc/hostname", "ftp://a.invalid/", "a.invalid", "http://"] {
        assert!(Request::new("GET", url).is_err(), "{url}");
    }
    assert!(Request::new("CONNECT", "http://a.invalid/").is_err());
    let request = Request::new("get", "http://me:sesame@A.invalid").unwrap();
    assert_eq!(request.shown_url(80), "http://a.invalid/");
    assert!(request.clone().header("Host", "b.invalid").is_err());
    assert!(request.clone().header("Accept", "a\r\nb: c").is_err());
    assert!(request.header("Accept", "text/csv").is_ok());
}
