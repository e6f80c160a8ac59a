"""The connectionist temporal classification (CTC) loss, with each token constrained to a span of frames."""

from keras import ops

from sedlm_keras.layers.base import Tensor
from sedlm_keras.layers.kernels.gru import scan_states

LOG_ZERO = -1e9  # a finite substitute for log(0), which keeps NaN out of the recursion


def ctc_loss(logits: Tensor, tokens: Tensor, spans: Tensor, frame_mask: Tensor) -> Tensor:
    """Computes the negative log-likelihood of each token sequence (Graves et al., 2006).

        loss = -log sum over alignments a of prod over frames t of softmax(logits[t])[a[t]]

    The sum covers the alignments that collapse to `tokens`, and that emit each token only within its span.

    Args:
        logits: (batch, frames, symbols). Symbol 0 is the blank.
        tokens: (batch, length) symbol indices, padded with zeros.
        spans: (batch, length, 2), the first and the last frame, inclusive, at which each token may be emitted.
        frame_mask: (batch, frames). Where it is 0, the blank has probability 1.

    Returns:
        The loss in nats, (batch,). It is 0 for a sequence that has no valid alignment.
    """
    batch_size, frame_count, symbol_count = ops.shape(logits)

    def interleave_blanks(values: Tensor, blank_value: int) -> Tensor:
        interleaved = ops.reshape(ops.stack([ops.full_like(values, blank_value), values], -1), (batch_size, -1))
        return ops.pad(interleaved, ((0, 0), (0, 1)), constant_values=blank_value)

    state_symbols = interleave_blanks(tokens, 0)
    first_frames = interleave_blanks(spans[..., 0], 0)[:, None]
    last_frames = interleave_blanks(spans[..., 1], frame_count)[:, None]
    frame_indices = ops.arange(frame_count)[:, None]
    state_indices = ops.arange(state_symbols.shape[1])
    final_state = 2 * ops.sum(ops.cast(tokens > 0, "int32"), 1, keepdims=True)
    allowed = (frame_indices >= first_frames) & (frame_indices <= last_frames) & (state_indices <= final_state)[:, None]
    log_softmax = ops.log_softmax(ops.cast(logits, "float32"))
    log_softmax = ops.concatenate([log_softmax[..., :1] * frame_mask[..., None], log_softmax[..., 1:]], -1)
    emissions = ops.matmul(log_softmax, ops.one_hot(state_symbols, symbol_count, axis=1))
    allowed_emissions = ops.where(allowed, ops.stop_gradient(emissions), LOG_ZERO)

    # The backward recursion is the forward recursion of the reversed problem, so one loop computes both as one batch.
    is_initial_state = ops.concatenate([state_indices == 0 * final_state, ops.flip(state_indices == final_state, 1)])
    log_variables = _compute_forward_variables(
        ops.concatenate([allowed_emissions, ops.flip(allowed_emissions, (1, 2))]),
        ops.concatenate([state_symbols, ops.flip(state_symbols, 1)]),
        is_initial_state,
    )
    log_alpha, log_beta = ops.split(log_variables, 2)
    log_occupancy = log_alpha + ops.flip(log_beta, (1, 2)) - allowed_emissions
    log_likelihood = ops.logsumexp(log_occupancy[:, 0], -1)
    # The gradient of the log-likelihood is each state's posterior. This term has that gradient, and the value 0.
    gradient_term = ops.sum(ops.softmax(log_occupancy) * (emissions - ops.stop_gradient(emissions)), (1, 2))
    return ops.where(log_likelihood > LOG_ZERO / 2, -log_likelihood - gradient_term, 0.0)


def _compute_forward_variables(emissions: Tensor, state_symbols: Tensor, is_initial_state: Tensor) -> Tensor:
    """Returns the total log-probability of the paths that reach each state at each frame: (batch, frames, states)."""

    def shift_right(values: Tensor, offset: int, fill_value: float) -> Tensor:
        return ops.pad(values, ((0, 0), (offset, 0)), constant_values=fill_value)[:, :-offset]

    # A path may skip the blank between two different tokens.
    skip_penalty = ops.where(state_symbols != shift_right(state_symbols, 2, 0), 0.0, LOG_ZERO)

    def advance_frame(carry: list[Tensor], frame_emissions: Tensor) -> list[Tensor]:
        (stay,) = carry
        advance = shift_right(stay, 1, LOG_ZERO)
        skip = shift_right(stay, 2, LOG_ZERO) + skip_penalty
        maximum = ops.maximum(stay, ops.maximum(advance, skip))
        log_sum = ops.log(ops.exp(stay - maximum) + ops.exp(advance - maximum) + ops.exp(skip - maximum))
        return [frame_emissions + maximum + log_sum]

    initial_values = ops.where(is_initial_state, 0.0, LOG_ZERO)
    (log_alpha,) = scan_states(advance_frame, [initial_values], [ops.transpose(emissions, (1, 0, 2))])
    return ops.transpose(log_alpha, (1, 0, 2))
