from: inner
