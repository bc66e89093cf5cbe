@NullMarked
package io.dimstream.streams.internal.state;

import org.jspecify.annotations.NullMarked;
