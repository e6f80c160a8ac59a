"""Keras layers for sound event detection. They run on every backend, and can be used in any Keras model."""

from sedlm_keras.layers.context_gru import ContextGRU
from sedlm_keras.layers.convolution_block import ConvolutionBlock
from sedlm_keras.layers.frame_dropout import FrameDropout
from sedlm_keras.layers.log_mel_normalization import LogMelNormalization
from sedlm_keras.layers.mel_spectrogram import MelSpectrogram
from sedlm_keras.layers.sedlm_cell import SEDLMCell
from sedlm_keras.layers.sedlm_rnn import SEDLMRNN
from sedlm_keras.layers.spec_augment import SpecAugment
from sedlm_keras.layers.teacher_forcing import TeacherForcing

__all__ = [
    "SEDLMRNN",
    "ContextGRU",
    "ConvolutionBlock",
    "FrameDropout",
    "LogMelNormalization",
    "MelSpectrogram",
    "SEDLMCell",
    "SpecAugment",
    "TeacherForcing",
]
