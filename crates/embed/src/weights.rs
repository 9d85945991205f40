//! Reads tensors from a safetensors file, one at a time: most of a model is its vocabulary, of which a text needs a few rows.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use keepsake_model::Result;
use safetensors::Dtype;
use safetensors::tensor::Metadata;

use crate::{unusable, unusable_file};

const MAX_HEADER_BYTES: u64 = 16 << 20;

pub(crate) struct WeightsFile {
    file: Mutex<File>,
    tensors: Metadata,
    data_start: u64,
}

/// Where a matrix lies in the file.
pub(crate) struct TensorLocation {
    start: u64,
    pub rows: usize,
    columns: usize,
}

impl WeightsFile {
    pub fn open(path: &Path) -> Result<Self> {
        Self::read_header(path).map_err(|error| unusable_file(path, error))
    }

    fn read_header(path: &Path) -> std::io::Result<Self> {
        let mut file = File::open(path)?;
        let mut length = [0; 8];
        let mut header = Vec::new();
        file.read_exact(&mut length)?;
        (&file).take(u64::from_le_bytes(length).min(MAX_HEADER_BYTES)).read_to_end(&mut header)?;
        let tensors: Metadata = serde_json::from_slice(&header)?;
        let data_start = 8 + header.len() as u64;
        if file.metadata()?.len() != data_start.saturating_add(tensors.data_len() as u64) {
            return Err(std::io::Error::other("it is cut short"));
        }
        Ok(Self { file: Mutex::new(file), tensors, data_start })
    }

    /// A vector counts as one row.
    pub fn locate(&self, name: &str, columns: usize) -> Result<TensorLocation> {
        let info = self.tensors.info(name).or_else(|| self.tensors.info(&format!("bert.{name}")));
        let info = info.filter(|info| info.dtype == Dtype::F32 && info.shape.last() == Some(&columns));
        let info = info.ok_or_else(|| unusable(format_args!("it has no {name} of 32-bit floats, {columns} wide")))?;
        let rows = info.shape.iter().rev().skip(1).product();
        Ok(TensorLocation { start: self.data_start + info.data_offsets.0 as u64, rows, columns })
    }

    pub fn rows(&self, tensor: &TensorLocation, first: usize, count: usize) -> Result<Vec<f32>> {
        if first + count > tensor.rows {
            return Err(unusable("its weights do not match its configuration or its tokenizer"));
        }
        let mut bytes = vec![0; 4 * count * tensor.columns];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(tensor.start + (4 * first * tensor.columns) as u64)).map_err(unusable)?;
        file.read_exact(&mut bytes).map_err(unusable)?;
        drop(file);
        Ok(bytes.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect())
    }

    pub fn read(&self, name: &str, rows: usize, columns: usize) -> Result<Vec<f32>> {
        self.rows(&self.locate(name, columns)?, 0, rows)
    }
}
