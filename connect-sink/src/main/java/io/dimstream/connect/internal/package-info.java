@NullMarked
package io.dimstream.connect.internal;

import org.jspecify.annotations.NullMarked;
