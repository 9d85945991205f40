//! Dense layers in 8 bits. Weights are scaled by output and activations by token, so no text affects another's vector.

use keepsake_model::Result;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix, QuantParams};
use rten_simd::SimdOp;
use rten_tensor::Matrix;
use rten_vecmath::MinMax;

use crate::unusable;
use crate::weights::Weights;
use crate::wide::{rounded_byte, wide};

thread_local!(static BYTES: GemmExecutor<u8, i8, i32> = GemmExecutor::default());

pub(crate) struct Linear {
    inputs: usize,
    weights: PackedBMatrix<i8>,
    scales: Vec<f32>,
    bias: Vec<f32>,
}

impl Linear {
    /// Several layers with one input are joined, and give their outputs side by side.
    pub fn load(file: &Weights, names: &[String], inputs: usize, outputs: usize) -> Result<Self> {
        // Without a dot-product instruction, a pair of full-range products can overflow 16 bits.
        let most = if BYTES.with(GemmExecutor::may_saturate) { 63.0 } else { 127.0 };
        let (mut bytes, mut scales, mut bias) = (Vec::new(), Vec::new(), Vec::new());
        for name in names {
            bias.extend(file.read(&format!("{name}.bias"), 1, outputs)?);
            for row in file.read(&format!("{name}.weight"), outputs, inputs)?.chunks(inputs) {
                let (low, high) = MinMax::new(row).dispatch();
                let scale = high.max(-low).max(1e-12) / most;
                let factor = 1.0 / scale;
                bytes.extend(row.iter().map(|weight| rounded_byte(weight * factor) as i8));
                scales.push(scale);
            }
        }
        let weights =
            BYTES.with(|gemm| gemm.prepack_b(Matrix::from_data([scales.len(), inputs], &bytes[..]).transposed()));
        Ok(Self { inputs, weights, scales, bias })
    }

    /// Each row of `input` is a token.
    pub fn apply(&self, input: &[f32]) -> Result<Vec<f32>> {
        let (tokens, outputs) = (input.len() / self.inputs, self.scales.len());
        let (mut bytes, mut zeros, mut scales) = (vec![0; input.len()], Vec::new(), Vec::new());
        for (row, bytes) in input.chunks(self.inputs).zip(bytes.chunks_mut(self.inputs)) {
            let (low, high) = MinMax::new(row).dispatch();
            // One step is spare, for the rounding of zero.
            let scale = (high.max(0.0) - low.min(0.0)).max(1e-12) / 254.0;
            let (factor, zero) = (1.0 / scale, (-low.min(0.0) / scale).ceil());
            wide(
                #[inline(always)]
                || bytes.iter_mut().zip(row).for_each(|(byte, value)| *byte = rounded_byte(value * factor + zero)),
            );
            zeros.push(zero as u8);
            scales.push(scale);
        }

        let mut sums = vec![0; tokens * outputs];
        let bytes = GemmInputA::Unpacked(Matrix::from_data([tokens, self.inputs], &bytes[..]));
        let options = GemmOptions { a_quant: Some(QuantParams { zero_point: &zeros }), ..GemmOptions::default() };
        BYTES.with(|gemm| gemm.gemm(&mut sums, bytes, GemmInputB::Packed(&self.weights), options)).map_err(unusable)?;

        let mut output = vec![0.0; sums.len()];
        for ((row, sums), scale) in output.chunks_mut(outputs).zip(sums.chunks(outputs)).zip(scales) {
            wide(
                #[inline(always)]
                || {
                    for (((value, sum), own), bias) in row.iter_mut().zip(sums).zip(&self.scales).zip(&self.bias) {
                        *value = *sum as f32 * scale * own + bias;
                    }
                },
            );
        }
        Ok(output)
    }
}
