@NullMarked
package io.dimstream.streams.internal.text;

import org.jspecify.annotations.NullMarked;
