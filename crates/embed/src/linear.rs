//! Dense layers in 8 bits. Weights are scaled by output and activations by token, so no text affects another's vector.

use keepsake_model::Result;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, PackedBMatrix};
use rten_simd::SimdOp;
use rten_tensor::Matrix;
use rten_vecmath::MinMax;

use crate::simd::{rounded_byte, with_simd};
use crate::unusable;
use crate::weights::WeightsFile;

thread_local!(static INT8_GEMM: GemmExecutor<u8, i8, i32> = GemmExecutor::default());

pub(crate) struct Linear {
    inputs: usize,
    weights: PackedBMatrix<i8>,
    /// The sum of each output's weights, to take away what the activations' offset adds.
    totals: Vec<i32>,
    scales: Vec<f32>,
    bias: Vec<f32>,
}

impl Linear {
    /// Several layers with one input are joined, and give their outputs side by side.
    pub fn load(file: &WeightsFile, names: &[String], inputs: usize, outputs: usize) -> Result<Self> {
        // Without a dot-product instruction, a pair of full-range products can overflow 16 bits.
        let max_weight = if INT8_GEMM.with(GemmExecutor::may_saturate) { 63.0 } else { 127.0 };
        let mut bytes = Vec::new();
        let mut scales = Vec::new();
        let mut bias = Vec::new();
        for name in names {
            bias.extend(file.read(&format!("{name}.bias"), 1, outputs)?);
            for row in file.read(&format!("{name}.weight"), outputs, inputs)?.chunks(inputs) {
                let (low, high) = MinMax::new(row).dispatch();
                let scale = high.max(-low).max(1e-12) / max_weight;
                let factor = 1.0 / scale;
                bytes.extend(row.iter().map(|weight| rounded_byte(weight * factor) as i8));
                scales.push(scale);
            }
        }
        let weights =
            INT8_GEMM.with(|gemm| gemm.prepack_b(Matrix::from_data([scales.len(), inputs], &bytes[..]).transposed()));
        let totals = bytes.chunks(inputs).map(|row| row.iter().copied().map(i32::from).sum()).collect();
        Ok(Self { inputs, weights, totals, scales, bias })
    }

    /// Each row of `input` is a token.
    pub fn apply(&self, input: &[f32]) -> Result<Vec<f32>> {
        let tokens = input.len() / self.inputs;
        let outputs = self.scales.len();
        let mut bytes = vec![0; input.len()];
        let mut scales = Vec::new();
        for (row, bytes) in input.chunks(self.inputs).zip(bytes.chunks_mut(self.inputs)) {
            let (low, high) = MinMax::new(row).dispatch();
            // One step is spare, for the rounding of zero.
            let scale = (high.max(0.0) - low.min(0.0)).max(1e-12) / 254.0;
            let factor = 1.0 / scale;
            let zero = (-low.min(0.0) / scale).ceil();
            with_simd(
                #[inline(always)]
                || {
                    for (byte, value) in bytes.iter_mut().zip(row) {
                        *byte = rounded_byte(value * factor + zero);
                    }
                },
            );
            scales.push((scale, zero as i32));
        }

        let mut buffer = Vec::with_capacity(tokens * outputs);
        let sums = INT8_GEMM.with(|gemm| {
            // Packed here, they are not packed again for each block of columns.
            let bytes = gemm.prepack_a(Matrix::from_data([tokens, self.inputs], &bytes[..]));
            let bytes = GemmInputA::Packed(&bytes);
            let weights = GemmInputB::Packed(&self.weights);
            gemm.gemm_uninit(&mut buffer.spare_capacity_mut()[..tokens * outputs], bytes, weights, Default::default())
        });

        let sums = sums.map_err(unusable)?;
        let mut output = vec![0.0; tokens * outputs];
        for ((row, sums), (scale, zero)) in output.chunks_mut(outputs).zip(sums.chunks(outputs)).zip(scales) {
            with_simd(
                #[inline(always)]
                || {
                    let totals = &self.totals[..outputs];
                    let weight_scales = &self.scales[..outputs];
                    let bias = &self.bias[..outputs];
                    for (at, (value, sum)) in (0..outputs).zip(row.iter_mut().zip(sums)) {
                        *value = (sum - zero * totals[at]) as f32 * scale * weight_scales[at] + bias[at];
                    }
                },
            );
        }
        Ok(output)
    }
}
