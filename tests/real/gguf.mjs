// Repacks a Llama-style model from Hugging Face's files as GGUF, which llama.cpp reads.
// The layout is described in docs/gguf.md of ggml-org/ggml.

const ALIGNMENT = 32;
const Value = { u32: 4, i32: 5, f32: 6, bool: 7, text: 8, list: 9 };
const Tensor = { f32: 0, bf16: 30 };
const Token = { ordinary: 1, control: 3 };
const NAMES = {
  'embed_tokens': 'token_embd',
  'norm': 'output_norm',
  'input_layernorm': 'attn_norm',
  'post_attention_layernorm': 'ffn_norm',
  'self_attn.q_proj': 'attn_q',
  'self_attn.k_proj': 'attn_k',
  'self_attn.v_proj': 'attn_v',
  'self_attn.o_proj': 'attn_output',
  'mlp.gate_proj': 'ffn_gate',
  'mlp.up_proj': 'ffn_up',
  'mlp.down_proj': 'ffn_down',
};

const u32 = (number) => Buffer.from(Uint32Array.of(number).buffer);
const u64 = (number) => Buffer.from(BigUint64Array.of(BigInt(number)).buffer);
const text = (string) => Buffer.concat([u64(Buffer.byteLength(string)), Buffer.from(string)]);
const write = { u32, text, i32: u32, f32: (number) => Buffer.from(Float32Array.of(number).buffer), bool: (flag) => Buffer.of(Number(flag)) };
const padded = (bytes) => Buffer.concat([bytes], Math.ceil(bytes.length / ALIGNMENT) * ALIGNMENT);

function field([key, type, value]) {
  if (!Array.isArray(value)) return Buffer.concat([text(key), u32(Value[type]), write[type](value)]);
  return Buffer.concat([text(key), u32(Value.list), u32(Value[type]), u64(value.length), ...value.map(write[type])]);
}

function describe(config, tokenizer, template) {
  const { vocab, merges } = tokenizer.model;
  const tokens = Object.keys(vocab).toSorted((a, b) => vocab[a] - vocab[b]);
  const special = new Set(tokenizer.added_tokens.map(({ content }) => content));
  return [
    ['general.architecture', 'text', 'llama'],
    ['llama.context_length', 'u32', config.max_position_embeddings],
    ['llama.embedding_length', 'u32', config.hidden_size],
    ['llama.block_count', 'u32', config.num_hidden_layers],
    ['llama.feed_forward_length', 'u32', config.intermediate_size],
    ['llama.attention.head_count', 'u32', config.num_attention_heads],
    ['llama.attention.head_count_kv', 'u32', config.num_key_value_heads],
    ['llama.attention.layer_norm_rms_epsilon', 'f32', config.rms_norm_eps],
    ['llama.rope.freq_base', 'f32', config.rope_theta],
    ['tokenizer.ggml.model', 'text', 'gpt2'],
    ['tokenizer.ggml.pre', 'text', 'smollm'],
    ['tokenizer.ggml.tokens', 'text', tokens],
    ['tokenizer.ggml.token_type', 'i32', tokens.map((token) => (special.has(token) ? Token.control : Token.ordinary))],
    ['tokenizer.ggml.merges', 'text', merges],
    ['tokenizer.ggml.bos_token_id', 'u32', config.bos_token_id],
    ['tokenizer.ggml.eos_token_id', 'u32', config.eos_token_id],
    ['tokenizer.ggml.add_bos_token', 'bool', false],
    ['tokenizer.chat_template', 'text', template],
  ];
}

/** Hugging Face rotates the two halves of a head against each other, and llama.cpp neighbouring rows. */
function interleaved(bytes, rows, heads) {
  const [rowBytes, rowsAHead] = [bytes.length / rows, rows / heads];
  return Buffer.concat(Array.from({ length: rows }, (_, row) => {
    const within = row % rowsAHead;
    const source = row - within + (within % 2) * (rowsAHead / 2) + Math.floor(within / 2);
    return bytes.subarray(source * rowBytes, (source + 1) * rowBytes);
  }));
}

/** A bfloat16 is the upper half of a float32. */
const widened = (bytes) => Buffer.from(Uint32Array.from({ length: bytes.length / 2 }, (_, at) => bytes.readUInt16LE(at * 2) << 16).buffer);

function readTensors(safetensors, config) {
  const start = 8 + Number(safetensors.readBigUInt64LE());
  const index = Object.entries(JSON.parse(safetensors.subarray(8, start))).filter(([key]) => key.startsWith('model.'));
  return index.map(([key, { shape, data_offsets: [from, to] }]) => {
    const [, layer, role] = /^model\.(?:layers\.(\d+)\.)?(.+)\.weight$/.exec(key);
    const name = `${layer ? `blk.${layer}.` : ''}${NAMES[role]}.weight`;
    const bytes = safetensors.subarray(start + from, start + to);
    if (shape.length === 1) return { name, shape, type: Tensor.f32, bytes: widened(bytes) };
    const heads = { attn_q: config.num_attention_heads, attn_k: config.num_key_value_heads }[NAMES[role]];
    return { name, shape, type: Tensor.bf16, bytes: heads ? interleaved(bytes, shape[0], heads) : bytes };
  });
}

/** The bytes of the GGUF file, for weights in bfloat16. */
export function toGguf({ config, tokenizer, template, safetensors }) {
  const fields = describe(config, tokenizer, template);
  const tensors = readTensors(safetensors, config);
  const header = [Buffer.from('GGUF'), u32(3), u64(tensors.length), u64(fields.length), ...fields.map(field)];
  const data = [];
  let offset = 0;
  for (const { name, shape, type, bytes } of tensors) {
    header.push(text(name), u32(shape.length), ...shape.toReversed().map(u64), u32(type), u64(offset));
    data.push(padded(bytes));
    offset += data.at(-1).length;
  }
  return Buffer.concat([padded(Buffer.concat(header)), ...data]);
}
