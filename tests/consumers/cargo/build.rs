use serde_json::Value;
use std::{env, process::Command};

fn main() {
    let tree = env::var("OUT_DIR").unwrap() + "/kernels";
    let mut cupack = Command::new("cupack");
    cupack.args(["build", "kernels", "--json", "-o", &tree]);
    let output = cupack.output().expect("cupack is not installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let receipt: Value = serde_json::from_slice(&output.stdout).unwrap();
    let list = |at: &str| receipt.pointer(at).unwrap().as_array().unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let each = |at: &str, key: &str| list(at).iter().for_each(|v| println!("cargo:{key}={}", text(v)));

    each("/inputs/files", "rerun-if-changed");
    each("/inputs/folders", "rerun-if-changed");
    each("/inputs/variables", "rerun-if-env-changed");
    each("/link/folders", "rustc-link-search=native");
    for library in list("/link/libraries") {
        let kind = if library["kind"] == "static" { "static" } else { "dylib" };
        println!("cargo:rustc-link-lib={kind}={}", text(&library["name"]));
    }
    for image in list("/images").iter().filter(|image| image["path"].is_string()) {
        println!("cargo:rustc-env=KERNEL_{}={}", text(&image["module"]), text(&image["path"]));
    }
    let features = receipt["features"].as_object().unwrap().iter().map(|(n, on)| (n.clone(), on));
    let modules = receipt["modules"].as_object().unwrap().iter();
    for (name, on) in features.chain(modules.map(|(n, m)| (format!("has_{n}"), &m["present"]))) {
        println!("cargo:rustc-check-cfg=cfg({name})");
        if on == true {
            println!("cargo:rustc-cfg={name}");
        }
    }
}
