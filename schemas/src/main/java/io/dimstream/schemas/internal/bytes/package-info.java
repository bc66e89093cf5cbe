@NullMarked
package io.dimstream.schemas.internal.bytes;

import org.jspecify.annotations.NullMarked;
