@NullMarked
package io.dimstream.streams.internal.avro;

import org.jspecify.annotations.NullMarked;
