@NullMarked
package io.dimstream.streams.internal.decode;

import org.jspecify.annotations.NullMarked;
