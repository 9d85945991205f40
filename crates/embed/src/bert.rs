//! BERT's forward pass, with mean pooling. Texts lie end to end, so none is padded.

use keepsake_model::Result;
use rayon::prelude::*;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::Matrix;
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Softmax, Sum, SumSquareSub};
use serde::Deserialize;

use crate::Pooling;
use crate::linear::Linear;
use crate::unusable;
use crate::weights::{TensorLocation, WeightsFile};

thread_local!(static FLOAT_GEMM: GemmExecutor = GemmExecutor::default());

#[derive(Deserialize)]
pub(crate) struct BertConfig {
    model_type: String,
    hidden_act: String,
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    layer_norm_eps: f32,
    pub max_position_embeddings: usize,
}

struct LayerNorm {
    scale: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl LayerNorm {
    fn load(file: &WeightsFile, name: &str, config: &BertConfig) -> Result<Self> {
        let read = |part| file.read(&format!("{name}.LayerNorm.{part}"), 1, config.hidden_size);
        Ok(Self { scale: read("weight")?, bias: read("bias")?, epsilon: config.layer_norm_eps })
    }

    fn add_and_apply(&self, state: &mut [f32], residual: &[f32]) {
        for (value, residual) in state.iter_mut().zip(residual) {
            *value += residual;
        }
        for row in state.chunks_mut(self.scale.len()) {
            let mean = Sum::new(row).dispatch() / row.len() as f32;
            let variance = SumSquareSub::new(row, mean).dispatch() / row.len() as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: 1.0 / (variance + self.epsilon).sqrt(),
                element_scale: Some(&self.scale),
                element_bias: Some(&self.bias),
                ..NormalizeOptions::default()
            };
            Normalize::new_mut(row, options).dispatch();
        }
    }
}

struct Layer {
    queries_keys_values: Linear,
    attended: Linear,
    attention_norm: LayerNorm,
    intermediate: Linear,
    output: Linear,
    norm: LayerNorm,
}

impl Layer {
    fn load(file: &WeightsFile, number: usize, config: &BertConfig) -> Result<Self> {
        let width = config.hidden_size;
        let inner = config.intermediate_size;
        let name = |part: &str| format!("encoder.layer.{number}.{part}");
        let attention = ["query", "key", "value"].map(|part| name(&format!("attention.self.{part}")));
        Ok(Self {
            queries_keys_values: Linear::load(file, &attention, width, width)?,
            attended: Linear::load(file, &[name("attention.output.dense")], width, width)?,
            attention_norm: LayerNorm::load(file, &name("attention.output"), config)?,
            intermediate: Linear::load(file, &[name("intermediate.dense")], width, inner)?,
            output: Linear::load(file, &[name("output.dense")], inner, width)?,
            norm: LayerNorm::load(file, &name("output"), config)?,
        })
    }
}

pub(crate) struct Bert {
    file: WeightsFile,
    width: usize,
    heads: usize,
    words: TensorLocation,
    /// Each with the first token type added.
    positions: Vec<f32>,
    norm: LayerNorm,
    layers: Vec<Layer>,
}

impl Bert {
    pub fn load(file: WeightsFile, config: &BertConfig, max_tokens: usize) -> Result<Self> {
        let width = config.hidden_size;
        let heads = config.num_attention_heads;
        if (config.model_type.as_str(), config.hidden_act.as_str()) != ("bert", "gelu") {
            return Err(unusable(format_args!(
                "it is a {} model, and only BERT with GELU runs here",
                config.model_type
            ))
            .with_next("Serve it from Ollama or llama.cpp, and name that with --endpoint."));
        }
        let sizes = [width, heads, config.intermediate_size, config.num_hidden_layers];
        if sizes.iter().any(|size| !(1..=16_384).contains(size)) || !width.is_multiple_of(heads) {
            return Err(unusable("the sizes in its config.json make no sense"));
        }
        let mut positions = file.read("embeddings.position_embeddings.weight", max_tokens, width)?;
        let first_type = file.read("embeddings.token_type_embeddings.weight", 1, width)?;
        for (value, more) in positions.iter_mut().zip(first_type.iter().cycle()) {
            *value += more;
        }
        let layers = (0..config.num_hidden_layers).into_par_iter().map(|number| Layer::load(&file, number, config));
        Ok(Self {
            layers: layers.collect::<Result<_>>()?,
            words: file.locate("embeddings.word_embeddings.weight", width)?,
            norm: LayerNorm::load(&file, "embeddings", config)?,
            file,
            width,
            heads,
            positions,
        })
    }

    /// Each text has from one token to `max_tokens`.
    pub fn embed(&self, texts: &[Vec<u32>], pooling: Pooling) -> Result<Vec<Vec<f32>>> {
        let mut state = Vec::new();
        let mut positions = Vec::<f32>::new();
        for text in texts {
            positions.extend(self.positions.iter().take(text.len() * self.width));
            for token in text {
                state.extend(self.file.rows(&self.words, *token as usize, 1)?);
            }
        }
        self.norm.add_and_apply(&mut state, &positions);

        for layer in &self.layers {
            let projected = layer.queries_keys_values.apply(&state)?;
            let mut attended = vec![0.0; state.len()];
            let mut first = 0;
            for text in texts {
                let span = first * self.width..(first + text.len()) * self.width;
                self.attend(&projected[3 * span.start..3 * span.end], &mut attended[span])?;
                first += text.len();
            }
            layer.attention_norm.add_and_apply(&mut state, &layer.attended.apply(&attended)?);
            let mut expanded = layer.intermediate.apply(&state)?;
            Gelu {}.map_mut(&mut expanded);
            layer.norm.add_and_apply(&mut state, &layer.output.apply(&expanded)?);
        }

        Ok(self.pool(&state, texts, pooling))
    }

    /// Only a vector's direction counts, so a sum does for a mean.
    fn pool(&self, state: &[f32], texts: &[Vec<u32>], pooling: Pooling) -> Vec<Vec<f32>> {
        let mut first = 0;
        let mut sums = Vec::with_capacity(texts.len());
        for text in texts {
            let counted = if pooling == Pooling::First { 1 } else { text.len() };
            let tokens = state.chunks(self.width).skip(first).take(counted);
            first += text.len();
            let mut sum = vec![0.0; self.width];
            for token in tokens {
                for (sum, value) in sum.iter_mut().zip(token) {
                    *sum += value;
                }
            }
            sums.push(sum);
        }
        sums
    }

    /// Self-attention over one text.
    fn attend(&self, projected: &[f32], output: &mut [f32]) -> Result<()> {
        let tokens = output.len() / self.width;
        let size = self.width / self.heads;
        let mut scores = vec![0.0; tokens * tokens];
        let mut mixed = vec![0.0; tokens * size];
        for head in 0..self.heads {
            let part = |number: usize| {
                let data = &projected[number * self.width + head * size..];
                Matrix::from_slice_with_strides([tokens, size], data, [3 * self.width, 1]).map_err(unusable)
            };
            multiply(part(0)?, part(1)?.transposed(), 1.0 / (size as f32).sqrt(), &mut scores)?;
            for row in scores.chunks_mut(tokens) {
                Softmax::new_mut(row).dispatch();
            }
            multiply(Matrix::from_data([tokens, tokens], &scores[..]), part(2)?, 1.0, &mut mixed)?;
            for (row, mixed) in output.chunks_mut(self.width).zip(mixed.chunks(size)) {
                row[head * size..][..size].copy_from_slice(mixed);
            }
        }
        Ok(())
    }
}

fn multiply(left: Matrix, right: Matrix, alpha: f32, product: &mut [f32]) -> Result<()> {
    let options = GemmOptions { alpha, ..GemmOptions::default() };
    FLOAT_GEMM
        .with(|gemm| gemm.gemm(product, GemmInputA::Unpacked(left), GemmInputB::Unpacked(right), options))
        .map_err(unusable)
}
