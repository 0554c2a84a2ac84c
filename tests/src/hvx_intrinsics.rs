//! Compiles a call of every HVX intrinsic that LLVM's headers declare.

use std::collections::BTreeSet;

use backlit_core::CompileOptions;
use regex_lite::Regex;
use serde_json::Value;

use crate::execute::machine::Scratch;

const CPU: &str = "hexagonv81";

/// llvm-mc must take the code, and it must use the vector instructions that llc chooses.
#[test]
fn every_intrinsic_is_selected_as_llc_does() {
    let scratch = Scratch::new().unwrap();
    let includes = "include \"llvm/IR/Intrinsics.td\"\ninclude \"llvm/IR/IntrinsicsHexagon.td\"\n";
    scratch.write("hexagon.td", includes).unwrap();
    let flags = ["-I/usr/include/llvm-22", "-DTEST_INTRINSICS_SUPPRESS_DEFS", "-dump-json", "hexagon.td"];
    let records: Value = serde_json::from_str(&scratch.call("llvm-tblgen-22", flags).unwrap()).unwrap();

    for bytes in [64, 128] {
        let features = format!("+hvxv81,+hvx-length{bytes}b,+hvx-ieee-fp");
        let mut module = format!("attributes #0 = {{ nounwind \"target-features\"=\"{features}\" }}\n");
        let mut count = 0;
        for name in records.as_object().unwrap().keys() {
            // LLVM declares this one with a vector of 128 bytes, though it is for 64.
            let is_misdeclared = name == "int_hexagon_V6_vgather_vscattermh";
            if !is_misdeclared && name.starts_with("int_hexagon_V6") && name.ends_with("_128B") == (bytes == 128) {
                module += &caller(&records, name, bytes);
                count += 1;
            }
        }
        assert!(count > 500, "only {count} intrinsics were found");

        let mut options = CompileOptions::default();
        (options.cpu, options.verify) = (Some(CPU.to_owned()), true);
        let report = backlit_core::compile(&module, &options).unwrap();
        assert!(!report.has_errors(), "{:.3000}", format!("{:#?}", report.diagnostics));

        scratch.write("calls.ll", &module).unwrap();
        scratch.write("calls.s", &report.output).unwrap();
        let (cpu, attributes) = (format!("-mcpu={CPU}"), format!("-mattr={features}"));
        let assemble = ["-triple=hexagon", &cpu, &attributes, "-filetype=obj", "calls.s", "-o", "calls.o"];
        scratch.call("llvm-mc-22", assemble).unwrap();
        let reference = scratch.call("llc-22", ["-O1", "-mtriple=hexagon", &cpu, "calls.ll", "-o", "-"]).unwrap();

        let (ours, theirs) = (vector_forms(&report.output), vector_forms(&reference));
        assert_eq!((ours.len(), theirs.len()), (count, count));
        // The wide products are sequences, which a file test runs.
        let differs = |(ours, theirs): &(&(String, _), _)| ours != theirs && !ours.0.contains("_parts");
        let different: Vec<_> = ours.iter().zip(&theirs).filter(differs).collect();
        assert!(different.is_empty(), "{different:#?}");
    }
}

/// A function that passes its parameters to the intrinsic, and stores each result.
fn caller(records: &Value, record: &str, bytes: u32) -> String {
    let is_cast = record.contains("typecast");
    let types = |field: &str| -> Vec<String> {
        let spell = |ty: &Value| match ty["def"].as_str().unwrap().trim_start_matches("llvm_").trim_end_matches("_ty") {
            scalar @ ("i1" | "i32" | "i64" | "ptr") => scalar.to_owned(),
            vector if vector.starts_with('v') => format!("<{}>", vector[1..].replace('i', " x i")),
            _ if is_cast => format!("<{bytes} x i1>"),
            _ => format!("<{} x i32>", bytes / 4),
        };
        records[record][field].as_array().unwrap().iter().map(spell).collect()
    };
    let properties = records[record]["IntrProperties"].as_array().unwrap();
    let properties = properties.iter().map(|property| &records[property["def"].as_str().unwrap()]);
    let is_immediate = |property: &&Value| property["!superclasses"].as_array().unwrap().contains(&"ImmArg".into());
    let immediates: Vec<&Value> = properties.filter(is_immediate).map(|property| &property["ArgNo"]).collect();

    let (vector, predicate) = (format!("<{} x i32>", bytes / 4), format!("<{bytes} x i1>"));
    let suffix = if bytes == 128 { ".128B" } else { "" };
    let (mut params, mut args, mut body) = (vec!["ptr %out".to_owned()], Vec::new(), String::new());
    for (nth, ty) in types("ParamTypes").iter().enumerate() {
        // Arguments are numbered after the results.
        if immediates.contains(&&Value::from(nth + 1)) {
            args.push(format!("{ty} {}", if record.contains("32b") || record.contains("32Ub") { bytes } else { 1 }));
            continue;
        } else if *ty == predicate {
            params.push(format!("{vector} %v{nth}"));
            body += &format!("  %a{nth} = call {ty} @llvm.hexagon.V6.vandvrt{suffix}({vector} %v{nth}, i32 1)\n");
        } else {
            params.push(format!("{ty} %a{nth}"));
        }
        args.push(format!("{ty} %a{nth}"));
    }

    let results = types("RetTypes");
    let returned = match &results[..] {
        [] => "void".to_owned(),
        [only] => only.clone(),
        _ => format!("{{{}}}", results.join(", ")),
    };
    let (name, target) = (&record["int_hexagon_".len()..], record.replace("int_", "llvm.").replace('_', "."));
    let assigned = ["", "%r0 = ", "%all = "][results.len()];
    body += &format!("  {assigned}call {returned} @{target}({})\n", args.join(", "));
    for (nth, ty) in results.iter().enumerate() {
        if results.len() > 1 {
            body += &format!("  %r{nth} = extractvalue {returned} %all, {nth}\n");
        }
        if *ty == predicate {
            body += &format!("  %s{nth} = call {vector} @llvm.hexagon.V6.vandqrt{suffix}({ty} %r{nth}, i32 2)\n");
            body += &format!("  store volatile {vector} %s{nth}, ptr %out\n");
        } else {
            body += &format!("  store volatile {ty} %r{nth}, ptr %out\n");
        }
    }
    format!("define void @{name}({}) #0 {{\n{body}  ret void\n}}\n", params.join(", "))
}

/// For each function, its name and its vector instructions without register numbers. Copies and the stores of the
/// results are left out.
fn vector_forms(assembly: &str) -> Vec<(String, BTreeSet<String>)> {
    let register = Regex::new(r"\b([vqrpm])\d+(:)?\d*").unwrap();
    let mut functions: Vec<(String, BTreeSet<String>)> = Vec::new();
    for line in assembly.lines() {
        if line.starts_with("V6_")
            && let Some((label, _)) = line.split_once(':')
        {
            functions.push((label.to_owned(), BTreeSet::new()));
        } else if let Some((_, forms)) = functions.last_mut() {
            let text = line.split("//").next().unwrap_or(line).trim_matches([' ', '\t', '{', '}']);
            let form = register.replace_all(text, "$1$2").replace(".new", "").replace(" .", ".");
            let is_copy = ["v = v", "v: = vcombine(v,v)", "q = and(q,q)"].contains(&form.as_str());
            if form.contains(['v', 'q']) && !form.starts_with('.') && !form.starts_with("vmem(") && !is_copy {
                forms.insert(form);
            }
        }
    }
    functions
}
