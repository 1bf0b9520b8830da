//! One row of `smaccel speed`, as text or as JSON.

use std::fmt;

use serde_json::{Value, json};
use smaccel::BackendStatus;

pub struct Row {
    pub name: &'static str,
    /// The busiest first.
    pub backends: Vec<BackendStatus>,
    pub isa: String,
    pub threads: usize,
    pub batch: usize,
    pub size: usize,
    pub rate: f64,
    /// Set for SM4.
    pub memory: Option<String>,
    /// Bytes a second each way, if the data crossed a GPU's link.
    pub link_rate: Option<f64>,
    /// The parts of the time that went on copies and on kernels, if they ran one at a time.
    pub phases: Option<[f64; 2]>,
}

impl Row {
    fn backend_names(&self) -> Vec<&str> {
        self.backends.iter().map(|backend| &*backend.name).collect()
    }

    fn byte_rate(&self) -> f64 {
        self.rate * self.size as f64
    }

    pub fn to_json(&self) -> Value {
        let mut line = json!({
            "op": self.name, "backend": self.backends[0].kind.to_string(), "isa": self.isa, "threads": self.threads,
            "batch": self.batch, "size": self.size, "ops_per_sec": self.rate, "ran_on": self.backend_names(),
            "device": self.backends[0].description,
        });
        if let Some(memory) = &self.memory {
            (line["bytes_per_sec"], line["memory"]) = (json!(self.byte_rate()), json!(memory));
        }
        if let Some(link_rate) = self.link_rate {
            line["link_bytes_per_sec"] = json!(link_rate);
        }
        if let Some([copying, computing]) = self.phases {
            (line["copy_share"], line["kernel_share"]) = (json!(copying), json!(computing));
        }
        line
    }
}

impl fmt::Display for Row {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, isa, threads, batch, size, .. } = self;
        let figure = match self.memory {
            Some(_) => format!("{:.3}  GB/s", self.byte_rate() / 1e9),
            None => format!("{:.0} ops/s", self.rate),
        };
        let backends = self.backend_names().join(" + ");
        write!(formatter, "{name:<22}{figure:>18}  {backends} ({isa}), batch {batch}, threads {threads}")?;
        if let Some(memory) = &self.memory {
            write!(formatter, ", {size} bytes, {memory}")?;
        }
        if let Some(link) = self.link_rate {
            write!(
                formatter,
                ", {:.0}% of the link's {:.1} GB/s",
                100.0 * self.byte_rate() / link,
                link / 1e9
            )?;
        }
        if let Some([copying, computing]) = self.phases {
            let [host, copies, kernel] =
                [1.0 - copying - computing, copying, computing].map(|part| 100.0 * part);
            write!(formatter, "; host {host:.0}%, copies {copies:.0}%, kernel {kernel:.0}%")?;
        }
        Ok(())
    }
}
