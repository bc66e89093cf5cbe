package io.dimstream.streams.internal.decode;

import io.dimstream.schemas.internal.layout.BusinessKey;
import io.dimstream.streams.internal.rules.Change;

public record KeyedChange(BusinessKey key, Change change) {}
