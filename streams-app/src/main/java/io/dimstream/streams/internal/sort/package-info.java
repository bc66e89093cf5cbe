@NullMarked
package io.dimstream.streams.internal.sort;

import org.jspecify.annotations.NullMarked;
