//! Proxies and private certificate authorities.

use std::sync::Arc;

use rustls::ServerConfig;
use rustls::pki_types::PrivateKeyDer;

use super::*;

const CHAT: Api = Api::OpenAiChat;

#[tokio::test]
async fn the_clients_proxy_carries_the_request_and_gets_its_own_login() {
    let proxy = Server::start([samples::answer(CHAT), Answer::new(403, "")]).await;
    let address = format!("http://me:pw@{}", proxy.address);
    let ask = async |scheme| {
        let table = format!("api = 'openai-chat'\nbase_url = '{scheme}://model.invalid/v1'");
        let route = resolve(&table, &[("ALL_PROXY", &address)]).unwrap();
        Gateway::new().generate(&[route], &hello(), &|_| ()).await
    };
    ask("http").await.unwrap();
    assert_holds(ask("https").await.unwrap_err(), "through the proxy in ALL_PROXY");

    let requests = proxy.requests();
    assert_eq!(requests[0].line, "POST http://model.invalid/v1/chat/completions");
    assert_eq!(requests[0].headers["proxy-authorization"], "Basic bWU6cHc=");
    assert_eq!(requests[1].line, "CONNECT model.invalid:443");
}

#[tokio::test]
async fn a_private_certificate_is_trusted_only_when_it_is_named() {
    let issued = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = PrivateKeyDer::Pkcs8(issued.signing_key.serialize_der().into());
    let tls = ServerConfig::builder_with_provider(stell_network::crypto());
    let tls = tls.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let tls = tls.with_single_cert(vec![issued.cert.der().clone()], key).unwrap();
    let server = Server::with_tls(Some(Arc::new(tls).into()), [samples::answer(CHAT)]).await;
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path().to_str().unwrap();
    let file = format!("{folder}/ca.pem");

    let gateway = Gateway::new();
    let ask = async |setting: &str, variables: &[(&str, &str)]| {
        let route = resolve(&table(CHAT, &server, setting).replace("http:", "https:"), variables);
        gateway.generate(&[route.unwrap()], &hello(), &|_| ()).await
    };
    let setting = format!("ca_file = '{file}'");
    assert_holds(ask("", &[]).await.unwrap_err().hint().unwrap(), "providers.local.ca_file");
    assert_holds(
        ask(&setting, &[]).await.unwrap_err(),
        &format!("cannot read certificates from {file}"),
    );

    std::fs::write(&file, issued.cert.pem()).unwrap();
    ask(&setting, &[]).await.unwrap();
    ask("", &[("SSL_CERT_FILE", &file)]).await.unwrap();
    ask("", &[("SSL_CERT_DIR", folder)]).await.unwrap();
}
