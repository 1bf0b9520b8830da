use std::process::Command;

use serde_json::Value;
use smaccel::internals::assert_all_covered;

/// Whether it succeeded, with its standard output and error.
fn smaccel(arguments: &str) -> (bool, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_smaccel"));
    let output = command.args(arguments.split(' ')).env("CUDA_VISIBLE_DEVICES", "").output().unwrap();
    (
        output.status.success(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn rows(arguments: &str) -> Vec<Value> {
    let (succeeded, output, errors) = smaccel(arguments);
    assert!(succeeded, "{errors}");
    output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn devices_lists_the_cpu_and_says_why_there_is_no_gpu() {
    let (succeeded, output, _) = smaccel("devices");
    let lines: Vec<_> = output.lines().collect();
    assert!(
        succeeded && lines[0].starts_with("cpu") && lines[1].starts_with("cuda    missing: "),
        "{output}"
    );
}

#[test]
fn speed_times_every_operation_in_batches() {
    let rows = rows("speed --backend cpu --threads 2 --batch 100 --size 80 --seconds 0 --json");
    let in_exchange = "the row of the whole exchange times it";
    let excuses =
        ["sm2-initiate", "sm2-respond", "sm2-finish", "sm9-respond"].map(|name| (name, in_exchange));
    assert_all_covered(
        "a speed row",
        |operation| rows.iter().any(|row| row["op"] == operation.label),
        &excuses,
    );
    assert!(["sm2-exchange", "sm9-exchange"].iter().all(|name| rows.iter().any(|row| row["op"] == *name)));
    for row in rows {
        assert!(row["op"].as_str().unwrap().starts_with("sm") && row["isa"].is_string());
        assert_eq!(
            (&row["backend"], &row["threads"], &row["batch"]),
            (&"cpu".into(), &2.into(), &100.into())
        );
        assert!(row["ops_per_sec"].as_f64().unwrap() > 0.0);
    }
}

#[test]
fn a_batch_of_one_times_single_calls_in_the_order_given() {
    let rows = rows("speed sm9-sign sm9-exchange sm9-verify --batch 1 --seconds 0 --json");
    let names: Vec<_> = rows.iter().map(|row| row["op"].as_str().unwrap()).collect();
    assert_eq!(names, ["sm9-sign", "sm9-exchange", "sm9-verify"]);
    assert!(rows.iter().all(|row| row["batch"] == 1 && row["threads"] == 1));
}

#[test]
fn sm4_rows_give_bytes_a_second() {
    let rows = rows(
        "speed sm4-ecb sm4-ctr sm4-cbc-encrypt sm4-cbc-decrypt sm4-gcm sm4-gcm-decrypt sm4-xts --size 80 --seconds 0 --json",
    );
    assert_eq!(rows.len(), 7);
    for row in rows {
        let bytes_a_call = row["bytes_per_sec"].as_f64().unwrap() / row["ops_per_sec"].as_f64().unwrap();
        assert_eq!((bytes_a_call.round(), &row["batch"]), (80.0, &1.into()));
    }
}

#[test]
fn sm4_rows_share_one_stream_between_threads_in_either_memory() {
    for memory in ["heap", "pinned"] {
        let rows = rows(&format!(
            "speed sm4-gcm sm4-gcm-decrypt sm4-ctr --threads 2 --size 300001 --memory {memory} --seconds 0 --json"
        ));
        assert!(
            rows.len() == 3
                && rows.iter().all(|row| row["batch"] == 1 && row["threads"] == 2 && row["memory"] == memory)
        );
    }
}

#[test]
fn bad_requests_are_refused_with_their_cause() {
    for (arguments, cause) in [
        ("speed --backend cuda", "no cuda backend: "),
        ("speed sm9-sing", "sm9-sign"),
        ("speed sm4-ctr --memory device", "needs a GPU"),
        ("speed sm4-xts --memory device", "only on the CPU"),
        ("speed sm4-ecb --batch 2 --size 17", "whole blocks"),
        ("speed sm4-ecb --size 17", "whole blocks"),
        ("speed --batch 0", "--batch"),
        ("speed --threads 100000", "--threads"),
        ("speed --seconds NaN", "--seconds"),
        ("speed --seconds=-1", "--seconds"),
        ("speed --batch 1000000 --size 1000000", "must not exceed"),
    ] {
        let (succeeded, output, errors) = smaccel(arguments);
        assert!(!succeeded && output.is_empty() && errors.contains(cause), "{arguments}: {errors}");
    }
}
